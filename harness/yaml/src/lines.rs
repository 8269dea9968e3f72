//! Navigates YAML text by byte offset.

const BLANKS: [char; 2] = [' ', '\t'];
const BREAKS: [char; 2] = ['\n', '\r'];
pub(crate) const BOM: char = '\u{feff}';

pub(crate) trait Lines: AsRef<str> {
    fn byte_at(&self, offset: usize) -> Option<u8> {
        self.as_ref().as_bytes().get(offset).copied()
    }

    fn count_line_breaks(&self) -> usize {
        let text = self.as_ref();
        let lone_returns = text.match_indices('\r').filter(|(offset, _)| self.byte_at(offset + 1) != Some(b'\n'));
        text.matches('\n').count() + lone_returns.count()
    }

    fn line_start(&self, offset: usize) -> usize {
        let before = &self.as_ref()[..offset];
        let start = before.rfind(BREAKS).map_or(0, |index| index + 1);
        offset - before[start..].trim_start_matches(BOM).len()
    }

    /// The offset of the line's terminator.
    fn line_end(&self, offset: usize) -> usize {
        let text = self.as_ref();
        text[offset..].find(BREAKS).map_or(text.len(), |index| offset + index)
    }

    fn next_line_start(&self, offset: usize) -> usize {
        let (text, end) = (self.as_ref(), self.line_end(offset));
        if text[end..].starts_with("\r\n") { end + 2 } else { text.len().min(end + 1) }
    }

    /// The offset of the previous line's terminator.
    fn previous_line_end(&self, offset: usize) -> usize {
        let before = self.as_ref()[..self.line_start(offset)].trim_end_matches(BOM);
        let before = before.strip_suffix('\n').unwrap_or(before);
        before.strip_suffix('\r').unwrap_or(before).len()
    }

    /// 0-based, in characters.
    fn column(&self, offset: usize) -> usize {
        self.as_ref()[self.line_start(offset)..offset].chars().count()
    }

    /// The spaces and tabs before `offset`, if nothing else precedes it on its line.
    fn indentation(&self, offset: usize) -> Option<&str> {
        let (text, start) = (self.as_ref(), self.skip_blanks_backward(offset));
        let before = text[..start].trim_end_matches(BOM);
        (before.is_empty() || before.ends_with(BREAKS)).then(|| &text[start..offset])
    }

    /// Whether only blanks and a comment follow `offset` on its line.
    fn is_at_line_end(&self, offset: usize) -> bool {
        matches!(self.byte_at(self.skip_blanks(offset)), None | Some(b'\n' | b'\r' | b'#'))
    }

    fn skip_blanks_backward(&self, offset: usize) -> usize {
        self.as_ref()[..offset].trim_end_matches(BLANKS).len()
    }

    fn skip_blanks(&self, offset: usize) -> usize {
        let text = self.as_ref();
        text.len() - text[offset..].trim_start_matches(BLANKS).len()
    }

    fn skip_whitespace(&self, offset: usize) -> usize {
        let text = self.as_ref();
        text.len() - text[offset..].trim_ascii_start().len()
    }

    fn skip_word(&self, offset: usize) -> usize {
        let text = self.as_ref();
        text[offset..].find([' ', '\t', '\n', '\r']).map_or(text.len(), |index| offset + index)
    }

    /// The offset of the first byte from `offset` on that is neither whitespace nor in a comment.
    fn find_next_token(&self, offset: usize) -> usize {
        let mut offset = self.skip_whitespace(offset);
        while self.byte_at(offset) == Some(b'#') {
            offset = self.skip_whitespace(self.line_end(offset));
        }
        offset
    }

    /// The offset after `indicator`, if that is the next token.
    fn skip_indicator(&self, offset: usize, indicator: u8) -> Option<usize> {
        let offset = self.find_next_token(offset);
        (self.byte_at(offset) == Some(indicator)).then_some(offset + 1)
    }

    /// The first line break at or after `offset`, or else the last one before it.
    fn detect_line_break(&self, offset: usize) -> &str {
        let text = self.as_ref();
        let end = Some(self.line_end(offset))
            .filter(|&end| end < text.len())
            .unwrap_or_else(|| self.previous_line_end(offset));
        ["\r\n", "\r"].into_iter().find(|&candidate| text[end..].starts_with(candidate)).unwrap_or("\n")
    }
}

impl Lines for str {}
