//! What the formats whose columns have types of their own share.

use crate::frame::check_width;
use crate::io::{Part, ReadOptions, Request, TypeRequest};
use crate::parse::convert::Converter;
use crate::{Column, Error, ErrorKind, Result};

/// What to read from a file.
pub(super) struct Selection {
    requests: Vec<Request>,
    /// The requested columns in the file's order, each once.
    pub(super) sources: Vec<usize>,
}

impl Selection {
    /// From a file whose columns have these `names`.
    pub(super) fn new(names: &[String], options: &ReadOptions) -> Result<Self> {
        check_width(names.len())?;
        if let Some(name) = crate::names::repeated(names.iter().map(String::as_str)) {
            return Err(Error::new(ErrorKind::Data, "two columns have this name").in_column(name));
        }
        let requests = options.requests(names)?;
        let mut sources: Vec<usize> = requests.iter().map(|request| request.source).collect();
        sources.sort_unstable();
        sources.dedup();
        Ok(Self { requests, sources })
    }

    /// The requested columns, from those of the `sources`.
    pub(super) fn part(
        &self,
        rows: usize,
        columns: &[Column],
        options: &ReadOptions,
    ) -> Result<Part> {
        let nulls = options.null_rule();
        let answer = |request: &Request| {
            let at = self.sources.partition_point(|&source| source < request.source);
            let column = columns[at].clone().with_name(&request.name);
            let TypeRequest::Exactly(to) = request.want else { return Ok(column) };
            let mut column =
                column.convert(Converter { to, order: request.order, nulls: &nulls })?;
            column.formatting.is_type_stated = true;
            Ok(column)
        };
        Part::new(
            rows,
            self.requests.iter().map(answer).collect::<Result<_>>()?,
            options.keep.len(),
        )
    }
}
