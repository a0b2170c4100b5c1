/** The halves of an address written as up to 16 hex digits. */
export function addressHalves(hex: string): { low: number; high: number } {
  return { low: parseInt(hex.slice(-8), 16), high: hex.length > 8 ? parseInt(hex.slice(0, -8), 16) : 0 };
}

/** On 64-bit Linux the kernel has the top of the address space. */
export function isKernelAddress(high: number): boolean {
  return high >= 0xff000000;
}
