//! From a file's bytes to UTF-8, a piece at a time.

use super::lines::count_lines;
use crate::io::input::out_of_memory;
use crate::{Error, ErrorKind, Note, ReadOptions, ReadReport, Result};
use bytes::Bytes;
use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub(super) struct Decoder {
    inner: encoding_rs::Decoder,
    /// Nothing has named the encoding, and all text so far is ASCII.
    may_be_windows_1252: bool,
    pub(super) lines_before: usize,
}

/// UTF-16 without a byte-order mark shows in the zero half of each ASCII character.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let (pairs, _) = head[..head.len().min(256)].as_chunks::<2>();
    let mostly = |test: fn(&&[u8; 2]) -> bool| 2 * pairs.iter().filter(test).count() > pairs.len();
    (mostly(|pair| matches!(pair, [0, 1..=255])).then_some(UTF_16BE))
        .or(mostly(|pair| matches!(pair, [1..=255, 0])).then_some(UTF_16LE))
}

/// Whether bytes that are not all UTF-8 hold more of its characters than chance would make.
fn is_damaged_utf8(raw: &[u8]) -> bool {
    let accents =
        raw.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|c| !c.is_ascii());
    20 * accents.count() > raw.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count()
}

impl Decoder {
    /// The decoder for a file that starts with `head`, and the length of its byte-order mark.
    pub(super) fn new(
        head: &[u8],
        options: &ReadOptions,
        report: &mut ReadReport,
    ) -> Result<(Self, usize)> {
        let by_label = |label: &String| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                let must_be = "a label such as utf-8, utf-16le, windows-1252 or shift_jis";
                Error::setting("encoding", format_args!("{label:?}"), must_be)
            })
        };
        let stated = options.encoding.as_ref().map(by_label).transpose()?;
        let (marked, mark_len) = Encoding::for_bom(head).unzip();
        let known = marked.or(stated).or_else(|| unmarked_utf16(head));
        if let Some(encoding) = known.filter(|_| stated.is_none()) {
            let message = format!("the encoding is {}", encoding.name());
            report.guess(Note::new(message).changed_by("encoding"));
        }
        let inner = known.unwrap_or(UTF_8).new_decoder_without_bom_handling();
        let decoder = Self { inner, may_be_windows_1252: known.is_none(), lines_before: 0 };
        Ok((decoder, mark_len.unwrap_or(0)))
    }

    pub(super) fn expects_utf8(&self) -> bool {
        self.inner.encoding() == UTF_8
    }

    /// The next piece as UTF-8.
    pub(super) fn decode(
        &mut self,
        raw: &[u8],
        last: bool,
        report: &mut ReadReport,
    ) -> Result<Bytes> {
        let mut text = String::new();
        let room = self.inner.max_utf8_buffer_length_without_replacement(raw.len());
        text.try_reserve_exact(room.unwrap_or(usize::MAX)).map_err(|_| out_of_memory())?;
        let (result, _) = self.inner.decode_to_string_without_replacement(raw, &mut text, last);
        let lines = self.lines_before + count_lines(text.as_bytes());
        if result == DecoderResult::InputEmpty {
            self.may_be_windows_1252 &= raw.is_ascii();
            self.lines_before = lines;
            return Ok(text.into());
        }
        if !self.may_be_windows_1252 || is_damaged_utf8(raw) {
            let message = format!(
                "the text is not valid {}; save the file as UTF-8, or set the option encoding",
                self.inner.encoding().name()
            );
            return Err(Error::new(ErrorKind::Parse, message).at_line(lines as u64 + 1));
        }
        let message =
            format!("line {} is not UTF-8, so the file was read as Windows-1252", lines + 1);
        report.warn(Note::new(message).changed_by("encoding"));
        self.inner = WINDOWS_1252.new_decoder_without_bom_handling();
        self.may_be_windows_1252 = false;
        self.decode(raw, last, report)
    }
}
