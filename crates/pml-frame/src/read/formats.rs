//! The reader of each format.

#[cfg(feature = "excel")]
use super::excel;
#[cfg(feature = "feather")]
use super::feather;
#[cfg(feature = "json")]
use super::json;
#[cfg(feature = "libsvm")]
use super::libsvm;
#[cfg(feature = "parquet")]
use super::parquet;
use crate::csv::{self, CsvStream};
use crate::io::input::Input;
use crate::io::{Format, Numbers, Part, PartStream, Position};
use crate::{ReadOptions, ReadReport, Result};

pub(super) fn read(
    input: Input,
    options: &ReadOptions,
    numbers: Numbers,
    report: &mut ReadReport,
) -> Result<Part> {
    #[cfg(any(feature = "excel", feature = "json"))]
    let limit = input.inflation_limit(options);
    match input.unpack(options)? {
        (input, Format::Csv) => csv::read(input, options, numbers, report),
        #[cfg(feature = "parquet")]
        (input, Format::Parquet) => parquet::read(input, options),
        #[cfg(feature = "feather")]
        (input, Format::Feather) => feather::read(input, options),
        #[cfg(feature = "libsvm")]
        (input, Format::LibSvm) => libsvm::read(input, options),
        #[cfg(feature = "json")]
        (input, Format::Json) => json::as_csv(input, limit, options, report)?.read(numbers, report),
        #[cfg(feature = "excel")]
        (input, Format::Excel) => {
            excel::as_csv(input, limit, options, report)?.read(numbers, report)
        }
        (_, other) => Err(other.missing_feature()),
    }
}

/// The rows from `start` on, which only CSV and Parquet files can be asked to skip to.
#[cfg_attr(not(any(feature = "excel", feature = "json")), allow(unused_variables))]
pub(super) fn stream(
    input: Input,
    start: Position,
    options: &ReadOptions,
    report: &mut ReadReport,
) -> Result<Box<dyn PartStream>> {
    let limit = input.inflation_limit(options);
    Ok(match input.unpack(options)? {
        (Input::File(file), Format::Csv) if start.offset > 0 => {
            Box::new(CsvStream::starting_at(&file, start, options)?)
        }
        (input, Format::Csv) => Box::new(CsvStream::new(input.into_reader())),
        #[cfg(feature = "parquet")]
        (input, Format::Parquet) => Box::new(parquet::ParquetStream::new(input, start, options)?),
        #[cfg(feature = "feather")]
        (input, Format::Feather) => Box::new(feather::FeatherStream::new(input, false, options)?),
        #[cfg(feature = "libsvm")]
        (input, Format::LibSvm) => Box::new(libsvm::LibSvmStream::new(input.into_reader())),
        #[cfg(feature = "json")]
        (input, Format::Json) => json::as_csv(input, limit, options, report)?.into_stream(),
        #[cfg(feature = "excel")]
        (input, Format::Excel) => excel::as_csv(input, limit, options, report)?.into_stream(),
        (_, other) => return Err(other.missing_feature()),
    })
}
