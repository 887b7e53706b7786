//! Words in lines of code.

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    static IS_WORD_BYTE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < table.len() {
            table[byte] = matches!(byte as u8, b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80..);
            byte += 1;
        }
        table
    };
    IS_WORD_BYTE[usize::from(byte)]
}

#[inline]
pub fn first_word(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|&&byte| is_word_byte(byte)).count()]
}

pub fn last_word(text: &[u8]) -> &[u8] {
    &text[text.len() - text.iter().rev().take_while(|&&byte| is_word_byte(byte)).count()..]
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}

/// Whether `word` is in `list`, whose words are set apart by spaces.
pub fn is_among(word: &[u8], list: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|known| known == word)
}

pub fn run_of(byte: u8, text: &[u8]) -> usize {
    text.iter().take_while(|&&other| other == byte).count()
}
