import type { Command } from 'commander';

export function addAccountCommands(program: Command): void {
  void program;
}
