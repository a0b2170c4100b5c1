'use client';

import { CircleCheck, CircleX } from 'lucide-react';
import type { FormEvent, ReactNode } from 'react';
import { setParams, useParams, useReportQuery, useReportSource } from '@/components/api';
import { Badge, Button, Card, Dialog, Input, Loaded, Select, MarkBadges } from '@/components/ui';
import { markMeanings } from '@/lib/profile/marks';
import type { Inspection } from '@/lib/symbols/inspect';
import { RESOLVER_NAMES } from './outcomes';
import { RemedySteps } from './remedy';
import styles from './resolution.module.css';

const PARAMETERS = ['frame', 'address', 'space', 'process'];

const STOP_NAMES = {
  address: 'Address',
  process: 'Process',
  mapping: 'Mapping',
  file: 'Symbol file',
  symbol: 'Symbol',
};

function Note({ children }: { children: ReactNode }): ReactNode {
  return <span className="muted"> {children}</span>;
}

function position(file: string | null, line: number): string {
  return `${file ?? 'an unknown file'}${line > 0 ? `:${line}` : ''}`;
}

function Basis({ basis: { calls, mapsOfPid } }: { basis: NonNullable<Inspection['basis']> }): ReactNode {
  return (
    <>
      {calls.map(({ timeNs, pid, text }, at) => (
        <div key={at}>
          <code>{text}</code>
          <Note>
            by {pid} at {(timeNs / 1e9).toFixed(6)}&nbsp;s
          </Note>
        </div>
      ))}
      {mapsOfPid !== null && <div>The maps of process {mapsOfPid}, taken after the trace</div>}
    </>
  );
}

/** The steps that were reached, in order. */
function stepsOf(inspection: Inspection): [name: string, value: ReactNode][] {
  const {
    space,
    address,
    returnAddress,
    process,
    mapping,
    basis,
    object,
    fileOffset,
    elfAddress,
    inKernel,
    symbol,
    source,
    inlined,
  } = inspection;
  const steps: [string, ReactNode][] = [
    ['Resolver', RESOLVER_NAMES[space]],
    [
      'Raw address',
      address && (
        <>
          <code>{address}</code>
          {returnAddress && <Note>a return address, so the byte before it is looked up</Note>}
        </>
      ),
    ],
    ['Process', process && [process.name, process.pid].filter((part) => part || part === 0).join(' ')],
    [
      'Mapping',
      mapping && (
        <>
          <code>
            {mapping.start}–{mapping.end}
          </code>
          <Note>
            {mapping.offset ? (
              <>
                at offset <code>{mapping.offset}</code> of{' '}
              </>
            ) : (
              'bounds the code of '
            )}
            {mapping.path || 'anonymous memory'}
            {mapping.deleted && ' (deleted)'}
          </Note>
        </>
      ),
    ],
    ['Rests on', basis && (basis.calls.length > 0 || basis.mapsOfPid !== null) && <Basis basis={basis} />],
    [
      'Object',
      object?.path && (
        <>
          <code>{object.path}</code>
          {object.buildId && <Note>build id {object.buildId}</Note>}
        </>
      ),
    ],
    ['In its kernel', inKernel && <code>{`${inKernel.kernel}+${inKernel.offset}`}</code>],
    ['File offset', fileOffset && <code>{fileOffset}</code>],
    ['ELF address', elfAddress && <code>{elfAddress}</code>],
    [
      'Symbol',
      symbol && (
        <>
          <code className={styles.strong}>
            {symbol.name}
            {symbol.offset && `+${symbol.offset}`}
          </code>{' '}
          <MarkBadges marks={symbol} />{' '}
          {symbol.inferred && <Badge title="The mapping was deduced from its neighbours">inferred</Badge>}
        </>
      ),
    ],
    ['In doubt', symbol && markMeanings(symbol).join(' ')],
    ['Mangled name', symbol?.mangledName && <code>{symbol.mangledName}</code>],
    [
      'Named from',
      symbol?.file && (
        <>
          <code>{symbol.file}</code>
          <Note>{symbol.table}</Note>
        </>
      ),
    ],
    ...inlined.map(({ name, callFile, callLine }): [string, ReactNode] => [
      'Inlined call',
      <>
        <code>{name}</code>
        <Note>called at {position(callFile, callLine)}</Note>
      </>,
    ]),
    ['Source', source && <code>{position(source.file, source.line)}</code>],
  ];
  return steps.filter(([, value]) => value);
}

function Steps({ inspection }: { inspection: Inspection }): ReactNode {
  const { stopped } = inspection;
  return (
    <ol className={styles.steps}>
      {stepsOf(inspection).map(([name, value], at) => (
        <li key={at}>
          <CircleCheck />
          <span className="muted">{name}</span>
          <span>{value}</span>
        </li>
      ))}
      {stopped && (
        <li data-stopped>
          <CircleX />
          <span className="muted">{STOP_NAMES[stopped.step]}</span>
          <div className={styles.remedy}>
            <p>
              <strong>
                Stopped here: <code>{stopped.reason}</code>.
              </strong>{' '}
              {stopped.meaning}.
            </p>
            <RemedySteps remedy={stopped.remedy} />
          </div>
        </li>
      )}
    </ol>
  );
}

function OpenInspector({ asked }: { asked: Record<string, string | null> }): ReactNode {
  const isShared = useReportSource().reportId === null;
  const query = useReportQuery<Inspection>(isShared ? '/views/frame' : '/address', asked, { filtered: false });
  return (
    <Dialog
      title="Address inspector"
      width={760}
      onClose={() => setParams(Object.fromEntries(PARAMETERS.map((name) => [name, null])))}
    >
      <Loaded query={query} height={220}>
        {(inspection) => <Steps inspection={inspection} />}
      </Loaded>
    </Dialog>
  );
}

/** Opens when the address names a frame or an address. */
export function Inspector(): ReactNode {
  const params = useParams();
  if (!params.get('frame') && !params.get('address')) return null;
  return <OpenInspector asked={Object.fromEntries(PARAMETERS.map((name) => [name, params.get(name)]))} />;
}

export function AddressForm(): ReactNode {
  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    setParams({ frame: null, ...(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>) });
  }
  return (
    <Card title="Inspect an address">
      <form className={styles.addressForm} onSubmit={onSubmit}>
        <Input
          required
          name="address"
          className="mono"
          aria-label="Address"
          placeholder="0x7f1b8adbd010, or a GPU kernel+0x6a0"
          spellCheck={false}
          autoComplete="off"
        />
        <Select name="space" aria-label="Address space">
          <option value="">Any space</option>
          <option value="user">User</option>
          <option value="kernel">Kernel</option>
          <option value="gpu">GPU</option>
        </Select>
        <Input name="process" aria-label="Process id" placeholder="Any pid" inputMode="numeric" autoComplete="off" />
        <Button type="submit">Inspect</Button>
      </form>
    </Card>
  );
}
