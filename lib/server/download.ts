/** A Content-Disposition that is safe for any name: a plain fallback, and the true name as RFC 8187 spells it. */
export function attachment(fileName: string): string {
  const name = Buffer.from(fileName.replace(/[\p{Cc}/\\]/gu, '_')).toString();
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${name.replace(/[^\w .-]/g, '_')}"; filename*=UTF-8''${encoded}`;
}
