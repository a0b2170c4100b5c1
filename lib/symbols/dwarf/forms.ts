import { InputError } from '@/lib/base/errors';
import type { Cursor } from '@/lib/base/cursor';

// prettier-ignore
export const Form = {
  ADDR: 0x01, BLOCK2: 0x03, BLOCK4: 0x04, DATA2: 0x05, DATA4: 0x06, DATA8: 0x07, STRING: 0x08, BLOCK: 0x09,
  BLOCK1: 0x0a, DATA1: 0x0b, FLAG: 0x0c, SDATA: 0x0d, STRP: 0x0e, UDATA: 0x0f, REF_ADDR: 0x10, REF1: 0x11, REF2: 0x12,
  REF4: 0x13, REF8: 0x14, REF_UDATA: 0x15, INDIRECT: 0x16, SEC_OFFSET: 0x17, EXPRLOC: 0x18, FLAG_PRESENT: 0x19,
  STRX: 0x1a, ADDRX: 0x1b, REF_SUP4: 0x1c, STRP_SUP: 0x1d, DATA16: 0x1e, LINE_STRP: 0x1f, REF_SIG8: 0x20,
  IMPLICIT_CONST: 0x21, LOCLISTX: 0x22, RNGLISTX: 0x23, REF_SUP8: 0x24, STRX1: 0x25, STRX2: 0x26, STRX3: 0x27,
  STRX4: 0x28, ADDRX1: 0x29, ADDRX2: 0x2a, ADDRX3: 0x2b, ADDRX4: 0x2c,
  GNU_ADDR_INDEX: 0x1f01, GNU_STR_INDEX: 0x1f02, GNU_REF_ALT: 0x1f20, GNU_STRP_ALT: 0x1f21,
} as const;

export interface Encoding {
  version: number;
  addressSize: number;
  offsetSize: number;
}

/** An attribute as it is stored. What the number means depends on the form. */
export interface Value {
  form: number;
  number: number;
}

export const isAddressIndex = (form: number): boolean => {
  return form === Form.ADDRX || form === Form.GNU_ADDR_INDEX || (form >= Form.ADDRX1 && form <= Form.ADDRX4);
};
export const isStringIndex = (form: number): boolean =>
  form === Form.STRX || form === Form.GNU_STR_INDEX || (form >= Form.STRX1 && form <= Form.STRX4);
export const isLocalReference = (form: number): boolean => form >= Form.REF1 && form <= Form.REF_UDATA;
export const isSupplementReference = (form: number): boolean => {
  return form === Form.GNU_REF_ALT || form === Form.REF_SUP4 || form === Form.REF_SUP8;
};

/** Moves past one value, and returns its number. For a string or a block, that is where it starts in the cursor. */
export function readForm(cursor: Cursor, form: number, { version, addressSize, offsetSize }: Encoding): number {
  // prettier-ignore
  switch (form) {
    case Form.DATA1: case Form.FLAG: case Form.REF1: case Form.STRX1: case Form.ADDRX1: return cursor.u8();
    case Form.REF4: case Form.DATA4: case Form.REF_SUP4: case Form.STRX4: case Form.ADDRX4: return cursor.u32();
    case Form.STRP: case Form.SEC_OFFSET: case Form.STRP_SUP: case Form.LINE_STRP:
    case Form.GNU_REF_ALT: case Form.GNU_STRP_ALT: return cursor.unsigned(offsetSize);
    case Form.FLAG_PRESENT: case Form.IMPLICIT_CONST: return 1;
    case Form.DATA2: case Form.REF2: case Form.STRX2: case Form.ADDRX2: return cursor.u16();
    case Form.ADDR: return cursor.address(addressSize);
    case Form.BLOCK: case Form.EXPRLOC: return cursor.skip(cursor.uleb());
    case Form.STRING: return cursor.skipString();
    case Form.STRX3: case Form.ADDRX3: return cursor.unsigned(3);
    case Form.DATA8: case Form.REF8: case Form.REF_SIG8: case Form.REF_SUP8: return cursor.u64();
    case Form.SDATA: return cursor.sleb();
    case Form.UDATA: case Form.REF_UDATA: case Form.STRX: case Form.ADDRX: case Form.LOCLISTX:
    case Form.RNGLISTX: case Form.GNU_ADDR_INDEX: case Form.GNU_STR_INDEX: return cursor.uleb();
    case Form.REF_ADDR: return cursor.unsigned(version <= 2 ? addressSize : offsetSize);
    case Form.BLOCK1: return cursor.skip(cursor.u8());
    case Form.BLOCK2: return cursor.skip(cursor.u16());
    case Form.BLOCK4: return cursor.skip(cursor.u32());
    case Form.DATA16: return cursor.skip(16);
  }
  throw new InputError(`form 0x${form.toString(16)} is unknown`);
}
