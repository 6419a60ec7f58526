//! Models that bring their own file format.

use crate::{Error, Result, StateReader, StateWriter, Stateful};

/// A value that saves itself as named blobs of bytes: a wrapper around another library's model, say.
///
/// It never sees a path, so its saves are as atomic and as well checked as any other. Every
/// `Persistable` is [`Stateful`], and goes into a [`Registry`](crate::Registry) in the same way.
///
/// ```
/// use pml_model::{BlobReader, BlobWriter, Persistable, Result};
///
/// struct Rules(String);
///
/// impl Persistable for Rules {
///     const KIND: &'static str = "example.rules";
///
///     fn save_blobs(&self, blobs: &mut BlobWriter<'_>) -> Result<()> {
///         blobs.write("rules.txt", self.0.as_bytes())
///     }
///
///     fn load_blobs(blobs: &BlobReader<'_>) -> Result<Self> {
///         let text = str::from_utf8(blobs.read("rules.txt")?).map_err(|why| blobs.invalid(why))?;
///         Ok(Self(text.into()))
///     }
/// }
/// ```
#[doc(alias = "saveBlobs", alias = "loadBlobs")]
pub trait Persistable: Sized {
    /// The name under which the type is saved. Never a Rust path.
    const KIND: &'static str;
    /// Raise it when the saved form changes. A load refuses a newer version.
    const VERSION: u32 = 1;
    /// Writes each blob under a name.
    ///
    /// # Errors
    /// If a name is taken, or the value cannot be written.
    fn save_blobs(&self, blobs: &mut BlobWriter<'_>) -> Result<()>;
    /// Builds a new, validated value.
    ///
    /// # Errors
    /// If a blob is missing or damaged.
    fn load_blobs(blobs: &BlobReader<'_>) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Persistable> Stateful for T {
    const KIND: &'static str = <T as Persistable>::KIND;
    const VERSION: u32 = <T as Persistable>::VERSION;

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        self.save_blobs(&mut BlobWriter(state))
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        T::load_blobs(&BlobReader(*state))
    }
}

/// Collects what a [`Persistable`] saves.
#[derive(Debug)]
pub struct BlobWriter<'a>(&'a mut StateWriter);

impl BlobWriter<'_> {
    /// Saves `bytes` under `name`.
    ///
    /// # Errors
    /// If the name is taken.
    pub fn write(&mut self, name: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.0.blob(name, bytes)
    }
}

/// Hands a [`Persistable`] what it saved.
#[derive(Clone, Copy, Debug)]
pub struct BlobReader<'a>(StateReader<'a>);

impl<'a> BlobReader<'a> {
    /// The [`Persistable::VERSION`] that wrote the blobs.
    pub fn version(&self) -> u32 {
        self.0.version()
    }

    /// The names of the blobs, sorted.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.blob_keys()
    }

    /// The bytes saved under `name`. A missing blob is an error that names it.
    ///
    /// # Errors
    /// If there is none of that name.
    pub fn read(&self, name: &str) -> Result<&'a [u8]> {
        self.0.blob(name)
    }

    /// The error for blobs that fail validation.
    pub fn invalid(&self, why: impl std::fmt::Display) -> Error {
        self.0.invalid(why)
    }
}
