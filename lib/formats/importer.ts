import type { Member } from '@/lib/archive/member';
import type { ByteSource } from '@/lib/base/byte-source';
import type { Profile } from '@/lib/profile/profile';
import { asWritten } from './common/as-written';

/** One input format. Members are offered to the importers in the order of ./importers, and the first to accept reads. */
export interface Importer {
  /** Completes "Tickscope reads …", for the message about an upload that holds no trace. */
  description: string;
  /** Starts on one upload. */
  begin(): Reader;
}

export interface Reader {
  /** Decides by content. The name may only settle what content cannot. */
  accepts(member: Member): boolean;
  /** Throws InputError if the member is unusable: a warning if the upload has other captures, else the error. */
  read(member: Member): Promise<void>;
  /** Called once, after the last member. */
  finish(companionsOf: CompanionLookup): Capture[];
}

/** One report's worth of an upload. */
export interface Capture {
  profile: Profile;
  /** The `path` of the member it was read from, or of the first of them. It decides which companions are its own. */
  path: string;
}

/** A member that no importer accepted and that may say something about a capture: text, or a binary with symbols. */
export interface Companion {
  path: string;
  /** The member's name without a LinuxKI tag: `maps` for `maps.1225_0900`. */
  name: string;
  isText: boolean;
  source: ByteSource;
}

/** The companions of the capture read from `path`: those beside it or nearer to it than to any other capture. */
export type CompanionLookup = (path: string) => Companion[];

interface SingleMemberFormat {
  description: string;
  accepts(member: Member): boolean;
  read(member: Member): Promise<Profile>;
}

/** An importer for a format in which one member is one capture. */
export function singleMemberImporter(format: SingleMemberFormat): Importer {
  return {
    description: format.description,
    begin(): Reader {
      const captures: Capture[] = [];
      return {
        accepts: format.accepts,
        async read(member) {
          captures.push({ profile: await format.read(member), path: member.path });
        },
        finish: () => captures,
      };
    },
  };
}

/** The same for lines of text, which people also copy from web pages. */
export function textImporter({ description, accepts, read }: SingleMemberFormat): Importer {
  return singleMemberImporter({
    description,
    accepts: (member) => member.isText && accepts(asWritten(member)),
    read: (member) => read(asWritten(member)),
  });
}
