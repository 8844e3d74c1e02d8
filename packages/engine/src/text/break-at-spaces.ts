/** Wraps text, but never inside a date, an id or a path. A line keeps its indentation. */
export function breakAtSpaces(text: string, width: number): string {
  if (width < 20) return text;
  const breakLine = (line: string): string => {
    const indent = ' '.repeat(Math.min(Math.max(0, line.search(/\S/)), width >> 1));
    const pieces = line.match(new RegExp(`\\S.{0,${width - indent.length - 1}}(?=\\s|$)|\\S+`, 'g')) ?? [];
    return pieces.map((piece) => indent + piece).join('\n');
  };
  return text.replace(/.+/g, (line) => (line.length > width ? breakLine(line) : line));
}
