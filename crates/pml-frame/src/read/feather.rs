//! Reading Arrow IPC files, which Feather files are, and Arrow IPC streams.

use super::decoding::{self, check_inflation, guarded};
use super::typed::Selection;
use crate::io::input::{Input, Seekable, read_error, read_up_to};
use crate::io::{Part, PartStream, ReadOptions};
use crate::{Error, ReadReport, Result, arrow60};
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use std::io::SeekFrom;

const FORMAT: &str = "Arrow IPC";

fn damaged(why: impl std::fmt::Display) -> Error {
    decoding::damaged(FORMAT, why)
}

pub(super) struct FeatherStream {
    reader: Box<dyn RecordBatchReader + Send>,
    selection: Selection,
    /// What is left of a batch that was too large to give at once.
    rest: Option<RecordBatch>,
}

impl FeatherStream {
    pub(super) fn new(input: Input, is_read_whole: bool, options: &ReadOptions) -> Result<Self> {
        let mut file = input.into_seekable()?;
        let is_stream = bytes_at(&mut file, SeekFrom::Start(0))? != *b"ARROW1";
        let len = file.seek(SeekFrom::End(0)).map_err(read_error)?;
        let sizes = guarded(FORMAT, || inflated_sizes(&mut file, is_stream))?.into_iter();
        let held = if is_read_whole { sizes.reduce(u64::saturating_add) } else { sizes.max() };
        check_inflation(held.unwrap_or(0), len, options)?;

        file.rewind().map_err(read_error)?;
        let reader = guarded(FORMAT, || {
            let reader: Box<dyn RecordBatchReader + Send> = match is_stream {
                true => Box::new(StreamReader::try_new(file, None).map_err(damaged)?),
                false => Box::new(FileReader::try_new(file, None).map_err(damaged)?),
            };
            Ok(reader)
        })?;
        let schema = reader.schema();
        let names: Vec<String> = schema.fields().iter().map(|field| field.name().clone()).collect();
        let selection = Selection::new(&names, options)?;
        let mut stream = Self { reader, selection, rest: None };
        // Without any batch, an empty one carries the types.
        let empty = || {
            guarded(FORMAT, || {
                RecordBatch::new_empty(schema).project(&stream.selection.sources).map_err(damaged)
            })
        };
        let empty = empty()?;
        stream.rest = Some(stream.next_batch()?.unwrap_or(empty));
        Ok(stream)
    }

    /// With the selected columns alone.
    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if let Some(rest) = self.rest.take() {
            return Ok(Some(rest));
        }
        guarded(FORMAT, || {
            let batch = self.reader.next().map(|batch| batch?.project(&self.selection.sources));
            batch.transpose().map_err(damaged)
        })
    }
}

impl PartStream for FeatherStream {
    fn next_part(&mut self, options: &ReadOptions, _: &mut ReadReport) -> Result<Option<Part>> {
        let Some(batch) = self.next_batch()? else { return Ok(None) };
        let most = options.batch_bytes().div_ceil(8 * batch.num_columns().max(1));
        let rows = batch.num_rows().min(most);
        self.rest =
            Some(batch.slice(rows, batch.num_rows() - rows)).filter(|rest| rest.num_rows() > 0);
        let frame = arrow60::from_batch(&batch.slice(0, rows))?;
        self.selection.part(rows, frame.columns(), options).map(Some)
    }
}

pub(super) fn read(input: Input, options: &ReadOptions) -> Result<Part> {
    let mut stream = FeatherStream::new(input, true, options)?;
    let batches = std::iter::from_fn(|| stream.next_batch().transpose());
    let frame = arrow60::from_batches(&batches.collect::<Result<Vec<_>>>()?)?;
    stream.selection.part(frame.rows(), frame.columns(), options)
}

fn bytes_at<const N: usize>(file: &mut dyn Seekable, at: SeekFrom) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(at).and_then(|_| file.read_exact(&mut bytes)).map_err(damaged)?;
    Ok(bytes)
}

/// The bytes that each batch claims to take in memory, before the decoder reserves them.
fn inflated_sizes(file: &mut Box<dyn Seekable>, is_stream: bool) -> Result<Vec<u64>> {
    let len = file.seek(SeekFrom::End(0)).map_err(read_error)?;
    let mut sizes = Vec::new();
    if is_stream {
        let mut next = 0;
        while next < len
            && let Some(message) = Message::at(file, next)?
        {
            sizes.push(message.inflated_bytes);
            next = message.end;
        }
        return Ok(sizes);
    }
    let footer_len = read_footer_length(bytes_at(file, SeekFrom::End(-10))?).map_err(damaged)?;
    file.seek(SeekFrom::End(-10 - footer_len as i64)).map_err(damaged)?;
    let footer = read_up_to(file, footer_len as u64)?;
    let footer = arrow_ipc::root_as_footer(&footer).map_err(damaged)?;
    for block in footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten() {
        let message = Message::at(file, block.offset() as u64)?;
        let claimed = (block.metaDataLength() as u64).saturating_add(block.bodyLength() as u64);
        let fits = |message: &Message| {
            claimed <= len && message.body == block.offset() as u64 + block.metaDataLength() as u64
        };
        let message =
            message.filter(fits).ok_or_else(|| damaged("its index does not fit its batches"))?;
        sizes.push(message.inflated_bytes);
    }
    Ok(sizes)
}

struct Message {
    body: u64,
    end: u64,
    inflated_bytes: u64,
}

impl Message {
    /// `None` at the mark that ends a stream.
    fn at(file: &mut Box<dyn Seekable>, start: u64) -> Result<Option<Self>> {
        let header_len =
            u32::from_le_bytes(bytes_at(file, SeekFrom::Start(start.saturating_add(4)))?);
        if header_len == 0 {
            return Ok(None);
        }
        let header = read_up_to(file, header_len.into())?;
        let header = arrow_ipc::root_as_message(&header).map_err(damaged)?;
        let body = start + 8 + u64::from(header_len);
        let end = body.saturating_add(header.bodyLength() as u64);
        let dictionary = || header.header_as_dictionary_batch()?.data();
        let Some(batch) = header.header_as_record_batch().or_else(dictionary) else {
            return Ok(Some(Self { body, end, inflated_bytes: 0 }));
        };
        let mut stored = 0_u64;
        let compressed = batch.buffers().filter(|_| batch.compression().is_some());
        for buffer in compressed.into_iter().flatten().filter(|buffer| buffer.length() > 0) {
            // A compressed buffer starts with its size, or with -1 if it was left as it is.
            let size =
                bytes_at(file, SeekFrom::Start(body.saturating_add(buffer.offset() as u64)))?;
            stored = stored.saturating_add(i64::from_le_bytes(size).max(0) as u64);
        }
        let columns = batch.nodes().map_or(0, |nodes| nodes.len()).max(1) as u64;
        let as_numbers = (batch.length() as u64).saturating_mul(8 * columns);
        Ok(Some(Self { body, end, inflated_bytes: stored.max(as_numbers) }))
    }
}
