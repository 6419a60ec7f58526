//! Sending rows to all other ranks, as Arrow IPC.

use crate::column::{Formatting, arrow_error};
use crate::{Column, ColumnType, DataFrame, DateOrder, Error, ErrorKind, Result};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use pml_model::internal::Ranks;
use serde::{Deserialize, Serialize};

/// What a column has beside its arrays.
#[derive(Serialize, Deserialize)]
struct Header {
    name: String,
    column_type: ColumnType,
    date_order: Option<DateOrder>,
    decimal: Option<u8>,
    is_type_stated: bool,
    may_be_index: bool,
}

/// The frames of all ranks that have one, end to end. They go a column at a time, to spare memory.
pub(super) fn stack_across(own: Option<DataFrame>, ranks: &Ranks) -> Result<DataFrame> {
    if ranks.size() == 1 {
        return Ok(own.unwrap_or_default());
    }
    let header = |column: &Column| {
        let Formatting { date_order, decimal, is_type_stated, may_be_index, .. } =
            column.formatting;
        let name = column.name().into();
        let column_type = column.column_type();
        Header { name, column_type, date_order, decimal, is_type_stated, may_be_index }
    };
    let own = own.map(DataFrame::into_columns).unwrap_or_default();
    let headers: Vec<Vec<Header>> = ranks.gather(own.iter().map(header).collect())?;
    let mut own = own.into_iter();
    let mut columns = Vec::new();
    for at in 0..headers.iter().map(Vec::len).max().unwrap_or(0) {
        let bytes = own.next().map(|column| encode(&column)).transpose()?;
        let all = ranks.gather_bytes(&bytes.unwrap_or_default())?;
        let decoded =
            headers.iter().zip(all).filter_map(|(own, bytes)| Some(decode(own.get(at)?, &bytes)));
        let pieces: Vec<Column> = decoded.collect::<Result<_>>()?;
        columns.push(Column::concat(&Vec::from_iter(&pieces), pieces[0].column_type())?);
    }
    DataFrame::new(columns)
}

fn encode(column: &Column) -> Result<Vec<u8>> {
    let Formatting { text, offsets, .. } = column.formatting.clone();
    let arrays = [("cells", Some(column.to_array())), ("text", text), ("offsets", offsets)];
    let arrays = arrays.into_iter().filter_map(|(name, array)| Some((name, array?, true)));
    let write = || {
        let batch = RecordBatch::try_from_iter_with_nullable(arrays)?;
        let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema())?;
        writer.write(&batch)?;
        writer.into_inner()
    };
    write().map_err(arrow_error)
}

fn decode(header: &Header, bytes: &[u8]) -> Result<Column> {
    let batch = StreamReader::try_new(bytes, None).and_then(|mut all| all.next().transpose());
    let batch = batch.map_err(arrow_error)?;
    let array = |name| -> Option<ArrayRef> { batch.as_ref()?.column_by_name(name).cloned() };
    let cells = array("cells").ok_or_else(|| Error::new(ErrorKind::Io, "a rank sent no cells"))?;
    let formatting = Formatting {
        date_order: header.date_order,
        decimal: header.decimal,
        is_type_stated: header.is_type_stated,
        may_be_index: header.may_be_index,
        may_be_spare: false,
        text: array("text"),
        offsets: array("offsets"),
    };
    Ok(Column::over_array(&header.name, header.column_type, cells).with_formatting(formatting))
}
