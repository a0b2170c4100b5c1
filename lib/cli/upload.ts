import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, messageOf, UsageError } from '@/lib/base/errors';
import { formatBytes, formatPercent } from '@/lib/base/format';
import type { ReportLink, ReportState } from '@/lib/server/routes/reports';
import type { SessionInfo } from '@/lib/server/routes/team/sign-in';
import { hasRole } from '@/lib/team/access';
import { sendResumably } from './resumable';
import { uploadBody, type FilesBody, type StreamBody } from './upload-body';

export interface UploadOptions {
  server: string;
  name?: string;
  note?: string;
  wait: boolean;
}

const POLL_MS = 100;

/** One line that is redrawn on a terminal, and a line every few seconds in a log. */
class ProgressLine {
  private shownAt = 0;
  private shown = '';

  show(line: string, force = false): void {
    const { isTTY } = process.stderr;
    if (line === this.shown || (!force && Date.now() - this.shownAt < (isTTY ? 100 : 5000))) return;
    this.shownAt = Date.now();
    this.shown = line;
    process.stderr.write(isTTY ? `\r\x1b[K${line}` : `${line}\n`);
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
  }
}

class Client {
  constructor(
    readonly server: URL,
    readonly token: string,
  ) {}

  async call<Result>(path: string, body?: AsyncIterable<Uint8Array>): Promise<Result> {
    const { origin, protocol } = this.server;
    const headers = {
      authorization: `Bearer ${this.token}`,
      ...(body && { 'content-type': 'application/octet-stream' }),
    };
    // Not fetch, which holds on to all of a streamed body and gives up on an answer after five minutes.
    const send = protocol === 'https:' ? httpsRequest : httpRequest;
    const request = send(origin + path, { method: body ? 'POST' : 'GET', headers, agent: false });
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request.on('response', resolve).on('error', reject);
        pipeline(body ?? [], request).catch(reject);
      });
      return this.resultOf(response, await text(response));
    } catch (error) {
      throw error instanceof InputError ? error : new InputError(`${origin}: ${messageOf(error) || 'no connection'}.`);
    } finally {
      request.destroy();
    }
  }

  private resultOf<Result>({ statusCode = 0, headers }: IncomingMessage, body: string): Result {
    const { origin } = this.server;
    if (headers.location && statusCode >= 300) {
      throw new InputError(`${origin} redirects to ${headers.location}. Give that server as --server.`);
    }
    if (!headers['content-type']?.includes('json')) {
      throw new InputError(
        `${origin} answered ${statusCode}, and not as Tickscope would. Check --server and any proxy.`,
      );
    }
    const answer = JSON.parse(body);
    if (statusCode >= 300) throw new InputError(`${origin}: ${answer.detail ?? `it answered ${statusCode}.`}`);
    return answer;
  }
}

async function connect(server: string): Promise<Client> {
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new UsageError(`--server is "${server}", but must be an address such as https://traces.example.com.`);
  }
  const token = process.env.TICKSCOPE_TOKEN?.trim();
  if (!token)
    throw new UsageError('Put an API token in TICKSCOPE_TOKEN. Settings makes one, and so does `tickscope token`.');
  const client = new Client(new URL(server), token);
  // Asked first, so that a bad token is not found out after gigabytes.
  const { user } = await client.call<SessionInfo>('/api/v1/session');
  if (!user) throw new InputError(`${server}: the token in TICKSCOPE_TOKEN is not valid. It may have been revoked.`);
  if (!hasRole(user, 'member')) throw new InputError(`${server}: the token is a viewer’s, and viewers cannot upload.`);
  return client;
}

function sendFiles(client: Client, body: FilesBody, note: string | undefined, line: ProgressLine): Promise<string> {
  const { name, bytes } = body;
  return sendResumably(body, {
    origin: client.server.origin,
    token: client.token,
    metadata: { filename: name, ...(note && { note }) },
    onProgress: (sent) =>
      line.show(`Uploading ${name}: ${formatPercent(sent, bytes, 0)} of ${formatBytes(bytes)}`, sent === bytes),
    onReconnecting: () => line.show(`Uploading ${name}: reconnecting`, true),
  });
}

async function sendStream(
  client: Client,
  body: StreamBody,
  note: string | undefined,
  line: ProgressLine,
): Promise<string> {
  async function* withProgress(): AsyncGenerator<Uint8Array> {
    let sent = 0;
    for await (const chunk of body.chunks()) {
      yield chunk;
      sent += chunk.length;
      line.show(`Uploading ${body.name}: ${formatBytes(sent)}`);
    }
  }
  const query = new URLSearchParams({ name: body.name, ...(note && { note }) });
  return (await client.call<ReportLink>(`/api/v1/reports?${query}`, withProgress())).id;
}

async function analysed(client: Client, id: string, line: ProgressLine): Promise<ReportState> {
  for (;;) {
    const state = await client.call<ReportState>(`/api/v1/reports/${id}`);
    if (state.status === 'ready' || state.status === 'failed') return state;
    line.show(state.status === 'queued' ? 'Waiting for a worker' : `Analysing: ${formatPercent(state.progress, 1, 0)}`);
    await sleep(POLL_MS);
  }
}

export async function upload(files: string[], { server, name, note, wait }: UploadOptions): Promise<void> {
  const client = await connect(server);
  const body = { ...(await uploadBody(files)), ...(name && { name }) };
  const line = new ProgressLine();
  try {
    const id = await (body.bytes === null ? sendStream(client, body, note, line) : sendFiles(client, body, note, line));
    const { url } = await client.call<ReportState>(`/api/v1/reports/${id}`);
    const state = wait ? await analysed(client, id, line) : null;
    line.clear();
    if (state?.status === 'failed') throw new InputError(`${state.error}\n${url}`);
    console.log(url);
    for (const sibling of state?.siblings ?? []) console.error(`Another capture: ${new URL(sibling, url)}`);
  } catch (error) {
    line.clear();
    throw error;
  }
}
