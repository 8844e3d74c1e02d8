// The selector after an emoji only picks its colours.
const invisible =
  /(?![\t\n ])(?!(?<=\p{Extended_Pictographic})\uFE0F)[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/** Text for a person to approve. A character that a terminal would hide or act on is spelled out, as `<U+202E>`. */
export const visibleText = (text: string): string =>
  text.replace(
    invisible,
    (character) => `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}>`,
  );
