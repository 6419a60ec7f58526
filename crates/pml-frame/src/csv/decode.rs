//! From a file's bytes to UTF-8, a piece at a time.

use super::lines::count_lines;
use crate::read::input::out_of_memory;
use crate::{Error, ErrorKind, Note, ReadOptions, ReadReport, Result};
use bytes::Bytes;
use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use pml_tensor::internal::map;

const PIECE_BYTES: usize = 4 << 20;

enum State {
    Start,
    /// Only ASCII so far, which every candidate encoding reads alike.
    Ascii,
    Utf8,
    Other(encoding_rs::Decoder),
}

pub(super) struct Decoder {
    stated: Option<&'static Encoding>,
    state: State,
    /// The start of a character that the last piece cut in two.
    partial: Vec<u8>,
    lines_before: usize,
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

fn is_utf8(bytes: &[u8]) -> bool {
    let cut = |piece: usize| {
        let at = bytes.len().min(piece * PIECE_BYTES);
        let inside = bytes[at..].iter().take(3).take_while(|&&byte| is_continuation(byte)).count();
        if piece == 0 { 0 } else { at + inside }
    };
    let valid = |piece| simdutf8::basic::from_utf8(&bytes[cut(piece)..cut(piece + 1)]).is_ok();
    map(true, 0..bytes.len().div_ceil(PIECE_BYTES), valid).into_iter().all(|valid| valid)
}

/// UTF-16 without a byte-order mark shows in the zero half of each ASCII character.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let (pairs, _) = bytes[..bytes.len().min(256)].as_chunks::<2>();
    let mostly = |zero: usize| {
        2 * pairs.iter().filter(|pair| pair[zero] == 0 && pair[1 - zero] != 0).count() > pairs.len()
    };
    [UTF_16BE, UTF_16LE]
        .into_iter()
        .zip(0..)
        .find_map(|(found, zero)| mostly(zero).then_some(found))
}

impl Decoder {
    pub(super) fn new(options: &ReadOptions) -> Result<Self> {
        let by_label = |label: &String| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                let must_be = "a label such as utf-8, utf-16le, windows-1252 or shift_jis";
                Error::setting("encoding", format_args!("{label:?}"), must_be)
            })
        };
        let stated = options.encoding.as_ref().map(by_label).transpose()?;
        Ok(Self { stated, state: State::Start, partial: Vec::new(), lines_before: 0 })
    }

    /// The next piece as UTF-8. Valid UTF-8 is passed on without a copy.
    pub(super) fn decode(
        &mut self,
        mut raw: Bytes,
        last: bool,
        report: &mut ReadReport,
    ) -> Result<Bytes> {
        if !self.partial.is_empty() {
            raw = [&std::mem::take(&mut self.partial), &raw[..]].concat().into();
        }
        if matches!(self.state, State::Start) {
            raw = self.start(raw, report)?;
        }
        let text = match &mut self.state {
            State::Other(_) => self.transcode(&raw, last)?,
            _ => self.validate(raw, last, report)?,
        };
        self.lines_before += if last { 0 } else { count_lines(&text) };
        Ok(text)
    }

    fn start(&mut self, raw: Bytes, report: &mut ReadReport) -> Result<Bytes> {
        let marked = Encoding::for_bom(&raw);
        let known =
            marked.map(|(encoding, _)| encoding).or(self.stated).or_else(|| unmarked_utf16(&raw));
        self.state = match known {
            None => State::Ascii,
            Some(encoding) if encoding == UTF_8 => State::Utf8,
            Some(encoding) => State::Other(encoding.new_decoder_without_bom_handling()),
        };
        if let Some(encoding) = known.filter(|_| self.stated.is_none()) {
            report.guess(
                Note::new(format!("the encoding is {}", encoding.name())).changed_by("encoding"),
            );
        }
        let head = &raw[..raw.len().min(4096)];
        let controls = head.iter().filter(|byte| matches!(byte, 2..=8 | 14..=26)).count();
        if known.is_none() && controls > 4 && controls * 32 > head.len() {
            return Err(Error::new(
                ErrorKind::Parse,
                "this is binary data, not a CSV or Parquet table",
            ));
        }
        Ok(raw.slice(marked.map_or(0, |(_, len)| len)..))
    }

    fn validate(&mut self, mut raw: Bytes, last: bool, report: &mut ReadReport) -> Result<Bytes> {
        if !last {
            let tail = raw.iter().rev().take(4).position(|&byte| !is_continuation(byte));
            if let Some(lead) =
                tail.map(|back| raw.len() - 1 - back).filter(|&at| !raw[at].is_ascii())
            {
                self.partial = raw.split_off(lead).to_vec();
            }
        }
        if is_utf8(&raw) {
            if !last && !raw.is_ascii() {
                self.state = State::Utf8;
            }
            return Ok(raw);
        }
        let valid = raw.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
        // One accent can pass for UTF-8 by chance. More of them than faults mean a mixed file.
        let (mut accents, mut faults) = (0, 0);
        for chunk in raw.utf8_chunks() {
            accents += chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count();
            faults += usize::from(!chunk.invalid().is_empty());
        }
        if matches!(self.state, State::Utf8) || accents * 20 > faults {
            return Err(self.malformed(UTF_8, &raw[..valid]));
        }
        let line = self.lines_before + count_lines(&raw[..valid]) + 1;
        let message = format!("line {line} is not UTF-8, so the file was read as Windows-1252");
        report.warn(Note::new(message).changed_by("encoding"));
        self.state = State::Other(WINDOWS_1252.new_decoder_without_bom_handling());
        let rest = std::mem::take(&mut self.partial);
        let text = self.transcode(&raw, last)?;
        self.partial = rest;
        Ok(text)
    }

    fn transcode(&mut self, raw: &[u8], last: bool) -> Result<Bytes> {
        let State::Other(decoder) = &mut self.state else {
            unreachable!("UTF-8 is only validated")
        };
        let (mut text, mut rest) = (String::new(), raw);
        loop {
            text.try_reserve(rest.len() + 16).map_err(|_| out_of_memory())?;
            let (result, read) =
                decoder.decode_to_string_without_replacement(rest, &mut text, last);
            rest = &rest[read..];
            match result {
                DecoderResult::InputEmpty => return Ok(text.into()),
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => {
                    let encoding = decoder.encoding();
                    return Err(self.malformed(encoding, text.as_bytes()));
                }
            }
        }
    }

    fn malformed(&self, encoding: &'static Encoding, before: &[u8]) -> Error {
        let message = format!(
            "the text is not valid {}; save the file as UTF-8, or set the option encoding",
            encoding.name()
        );
        Error::new(ErrorKind::Parse, message)
            .at_line((self.lines_before + count_lines(before) + 1) as u64)
    }
}
