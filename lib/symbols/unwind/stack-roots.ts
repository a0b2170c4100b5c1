/** Whether a thread or a program starts in this function, so that a stack that ends there is whole. */
export function isStackRoot(name: string): boolean {
  return /^(_*(GI_+)?clone3?|thread_start|_start|_dl_start_user|runtime\.(goexit|clone|rt0_go)(\.abi0)?)$/.test(name);
}
