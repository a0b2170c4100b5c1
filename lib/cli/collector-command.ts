import type { Command } from 'commander';

export function addCollectorCommand(program: Command): void {
  void program;
}
