//! Reading Parquet: only the columns asked for, and row groups in parallel.

use super::decoding::{self, check_inflation};
use super::typed::Selection;
use crate::io::input::Input;
use crate::io::{Part, PartStream, Position, ReadOptions};
use crate::{Column, ColumnType, Error, ErrorKind, ReadReport, Result};
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{Compression, Type};
use parquet::file::reader::ChunkReader;
use pml_tensor::internal::parallel;
use std::sync::Arc;

/// Bounds what a damaged row count can make the decoder reserve.
const MAX_BATCH_ROWS: usize = 1 << 20;

/// Columns are held twice while their row groups are joined, so tall ones go a few at a time.
const BLOCK_CELLS: usize = 1 << 21;

fn damaged(why: impl std::fmt::Display) -> Error {
    decoding::damaged("Parquet", why)
}

fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    decoding::guarded("Parquet", decode)
}

/// What to read from one file.
struct Plan {
    metadata: ArrowReaderMetadata,
    selection: Selection,
    /// The bytes that the selected columns take, in the file's own encoding or as numbers in memory.
    inflated_bytes: u64,
}

impl Plan {
    fn new(file: &impl ChunkReader, options: &ReadOptions) -> Result<Self> {
        let plain = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let found = ArrowReaderMetadata::load(file, plain.clone()).map_err(damaged)?;
        let fields = found.schema().fields();
        let names: Vec<String> = fields.iter().map(|field| field.name().clone()).collect();
        let selection = Selection::new(&names, options)?;
        let leaves = found.parquet_schema();
        let root = |leaf| leaves.get_column_root_idx(leaf);
        let mut wanted: Vec<FieldRef> = fields.iter().cloned().collect();
        // Only the writer's Arrow schema, if it left one, knows durations and time zones.
        let written =
            ArrowReaderMetadata::try_new(found.metadata().clone(), ArrowReaderOptions::new());
        for (leaf, column) in leaves.columns().iter().enumerate() {
            let field = &fields[root(leaf)];
            let written =
                written.as_ref().ok().and_then(|file| file.schema().fields().get(root(leaf)));
            let better = match (field.data_type(), written.map(|field| field.data_type())) {
                (DataType::Int64, Some(duration @ DataType::Duration(_))) => duration.clone(),
                (DataType::Utf8, _) => {
                    DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into())
                }
                // Spark's timestamps would overflow nanoseconds after the year 2262.
                (DataType::Timestamp(_, zone), _) if column.physical_type() == Type::INT96 => {
                    DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
                }
                (
                    DataType::Timestamp(unit, Some(_)),
                    Some(DataType::Timestamp(_, zone @ Some(_))),
                ) => DataType::Timestamp(*unit, zone.clone()),
                _ => continue,
            };
            wanted[root(leaf)] = Arc::new(field.as_ref().clone().with_data_type(better));
        }
        let hinted = plain.with_schema(Arc::new(Schema::new(wanted)));
        let metadata =
            ArrowReaderMetadata::try_new(found.metadata().clone(), hinted).map_err(damaged)?;

        let sources = &selection.sources;
        let mut inflated_bytes = 0_u64;
        for group in metadata.metadata().row_groups() {
            let chunks = group.columns().iter().enumerate();
            for (_, chunk) in chunks.filter(|&(leaf, _)| sources.binary_search(&root(leaf)).is_ok())
            {
                check_codec(chunk.compression())?;
                if !super::pages::sizes_are_sound(file, chunk) {
                    return Err(damaged("a page claims an impossible size"));
                }
                let bytes = chunk.uncompressed_size().max(group.num_rows().saturating_mul(8));
                inflated_bytes = inflated_bytes.saturating_add(bytes.try_into().map_err(damaged)?);
            }
        }
        Ok(Self { metadata, selection, inflated_bytes })
    }

    fn open(
        &self,
        file: impl ChunkReader + 'static,
        groups: Vec<usize>,
        sources: &[usize],
        batch_rows: usize,
    ) -> Result<ParquetRecordBatchReader> {
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), sources.iter().copied());
        let builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone());
        let builder = builder.with_projection(mask).with_row_groups(groups);
        builder.with_batch_size(batch_rows.clamp(1, MAX_BATCH_ROWS)).build().map_err(damaged)
    }

    /// Whether a column has whole numbers beyond an `i64`. Only types that can have any are read.
    fn is_oversized(&self, file: impl ChunkReader + 'static, source: usize) -> Result<bool> {
        let data_type = self.metadata.schema().field(source).data_type();
        if !matches!(data_type, DataType::UInt64 | DataType::Decimal128(19.., 0)) {
            return Ok(false);
        }
        let groups = (0..self.metadata.metadata().num_row_groups()).collect();
        for batch in self.open(file, groups, &[source], 1 << 16)? {
            let column = Column::from_array("", batch.map_err(damaged)?.column(0).clone())?;
            if column.column_type() == ColumnType::Text {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn check_codec(codec: Compression) -> Result<()> {
    let message = match codec {
        Compression::ZSTD(_) if !cfg!(feature = "zstd") => {
            "the file is compressed with zstd, and this build lacks the feature `zstd`"
        }
        Compression::BROTLI(_) | Compression::LZO => {
            "the file is compressed with Brotli or LZO; write it with snappy, zstd, gzip or LZ4"
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Parse, message))
}

/// Every batch of `reader`, after an empty one that carries the types.
fn batches(reader: ParquetRecordBatchReader) -> Result<Vec<RecordBatch>> {
    let empty = RecordBatch::new_empty(reader.schema());
    std::iter::once(Ok(empty)).chain(reader).map(|batch| batch.map_err(damaged)).collect()
}

pub(super) fn read(input: Input, options: &ReadOptions) -> Result<Part> {
    match input {
        Input::File(file) => read_whole(file, options),
        other => read_whole(other.into_bytes()?, options),
    }
}

fn read_whole(file: impl ChunkReader + Clone + 'static, options: &ReadOptions) -> Result<Part> {
    let plan = guarded(|| Plan::new(&file, options))?;
    check_inflation(plan.inflated_bytes, file.len(), options)?;
    let groups = plan.metadata.metadata().row_groups();
    let rows =
        groups.iter().try_fold(0_usize, |sum, g| sum.checked_add(g.num_rows().try_into().ok()?));
    let rows = rows.ok_or_else(|| damaged("its row count is impossible"))?;
    // Many files have one row group, so the columns are shared out too.
    let width = plan.selection.sources.len().div_ceil(8).min(BLOCK_CELLS / rows.max(1));
    let blocks: Vec<&[usize]> = plan.selection.sources.chunks(width.max(1)).collect();
    let large = plan.inflated_bytes > 1 << 19;
    let blocks = parallel::map(large, blocks, |block| {
        let pieces = parallel::map(large, 0..groups.len().max(1), |group| {
            let group = Vec::from_iter((group < groups.len()).then_some(group));
            guarded(|| batches(plan.open(file.clone(), group, block, rows)?))
        });
        let mut pieces = pieces.into_iter().collect::<Result<Vec<_>>>()?.concat();
        if pieces.iter().any(|piece| piece.num_rows() > 0) {
            pieces.retain(|piece| piece.num_rows() > 0);
        }
        crate::arrow60::from_batches(&pieces)
    });
    let mut columns = Vec::new();
    for block in blocks {
        let block = block?;
        if block.rows() != rows {
            return Err(damaged(format_args!("it has {} rows, and claims {rows}", block.rows())));
        }
        columns.extend_from_slice(block.columns());
    }
    plan.selection.part(rows, &columns, options)
}

/// The rows of each row group, unless the file is damaged.
pub(super) fn row_groups(file: &impl ChunkReader) -> Option<Vec<usize>> {
    let load = || ArrowReaderMetadata::load(file, ArrowReaderOptions::new()).map_err(damaged);
    let found = guarded(load).ok()?;
    found.metadata().row_groups().iter().map(|group| group.num_rows().try_into().ok()).collect()
}

pub(super) struct ParquetStream {
    plan: Plan,
    reader: ParquetRecordBatchReader,
    /// For each source, whether it is text in every batch since some of its integers are too large.
    oversized: Vec<bool>,
    /// `None` until the first batch.
    rows_read: Option<i64>,
}

impl ParquetStream {
    /// A pipe is read whole, because Parquet keeps its index at the end.
    pub(super) fn new(input: Input, start: Position, options: &ReadOptions) -> Result<Self> {
        match input {
            Input::File(file) => Self::over(file, start, options),
            other => Self::over(other.into_bytes()?, start, options),
        }
    }

    fn over(
        file: impl ChunkReader + Clone + 'static,
        start: Position,
        options: &ReadOptions,
    ) -> Result<Self> {
        guarded(|| {
            let plan = Plan::new(&file, options)?;
            let groups =
                (start.offset as usize..plan.metadata.metadata().num_row_groups()).collect();
            let batch_rows = options.batch_bytes() / (8 * plan.selection.sources.len().max(1));
            let oversized = plan
                .selection
                .sources
                .iter()
                .map(|&source| plan.is_oversized(file.clone(), source));
            let oversized = oversized.collect::<Result<_>>()?;
            let reader = plan.open(file, groups, &plan.selection.sources, batch_rows)?;
            Ok(Self {
                plan,
                reader,
                oversized,
                rows_read: (start.rows > 0).then_some(start.rows as i64),
            })
        })
    }
}

impl PartStream for ParquetStream {
    fn next_part(&mut self, options: &ReadOptions, _: &mut ReadReport) -> Result<Option<Part>> {
        let claimed = self.plan.metadata.metadata().file_metadata().num_rows();
        let batch =
            match (guarded(|| self.reader.next().transpose().map_err(damaged))?, self.rows_read) {
                (Some(batch), _) => batch,
                (None, None) => RecordBatch::new_empty(self.reader.schema()),
                (None, Some(rows)) if rows == claimed => return Ok(None),
                (None, Some(rows)) => {
                    return Err(damaged(format_args!("it has {rows} rows, and claims {claimed}")));
                }
            };
        *self.rows_read.get_or_insert(0) += batch.num_rows() as i64;
        let frame = crate::arrow60::from_batch(&batch)?;
        let columns = frame.columns().iter().zip(&self.oversized);
        let columns = columns.map(|(column, &oversized)| match oversized {
            true => column.cast(ColumnType::Text),
            false => Ok(column.clone()),
        });
        self.plan
            .selection
            .part(frame.rows(), &columns.collect::<Result<Vec<_>>>()?, options)
            .map(Some)
    }
}
