//! One input: a file, a pipe or stdin, gzipped or not.

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use flate2::read::MultiGzDecoder;
use indicatif::ProgressBar;
use jvmpulse_core::event::Event;
use jvmpulse_core::read::{Extent, Reader};
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Small enough to stay in the processor's cache together with its events.
const CHUNK: usize = 64 << 10;

pub type Decoded<R> = DecodeReaderBytes<R, Vec<u8>>;

/// UTF-8 without a byte-order mark, from UTF-16 too.
pub fn decoded<R: Read>(bytes: R) -> Decoded<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub struct Source<'a> {
    pub path: &'a Path,
    /// `None` for stdin.
    pub metadata: Option<Metadata>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path) -> io::Result<Self> {
        Ok(Self { path, metadata: (path != Path::new("-")).then(|| path.metadata()).transpose()? })
    }

    pub fn name(&self) -> String {
        match self.metadata {
            Some(_) => self.path.display().to_string(),
            None => "standard input".into(),
        }
    }

    /// The size of a regular file. Anything else can be read only once.
    pub fn size(&self) -> Option<u64> {
        self.metadata.as_ref().filter(|metadata| metadata.is_file()).map(Metadata::len)
    }

    /// The text from a byte of the file on.
    pub fn open(&self, offset: u64, progress: &ProgressBar) -> io::Result<Text> {
        let raw: Box<dyn Read> = match self.metadata {
            Some(_) => {
                let mut file = File::open(self.path)?;
                if offset > 0 {
                    file.seek(SeekFrom::Start(offset))?;
                }
                Box::new(file)
            }
            None => Box::new(io::stdin()),
        };
        let (mut raw, mut magic) = (progress.wrap_read(raw), Vec::new());
        raw.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
        let is_gzip = offset == 0 && magic == GZIP_MAGIC;
        let raw = io::Cursor::new(magic).chain(raw);
        let bytes: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(raw)) } else { Box::new(raw) };
        Ok(Text { reader: decoded(bytes), chunk: vec![0; CHUNK], is_gzip, cut_short: false })
    }

    /// Looks ahead through a file from one of its bytes on, and gives where its lines lie in time.
    pub fn scan(&self, offset: u64, mut each: impl FnMut(Event)) -> anyhow::Result<Option<Extent>> {
        let mut text = self.open(offset, &ProgressBar::hidden())?;
        let (mut reader, mut events) = (Reader::default(), Vec::new());
        while let Some(chunk) = text.next_chunk()? {
            reader.feed(chunk, &mut events)?;
            events.drain(..).for_each(&mut each);
        }
        // It fails only where there was no event, which says nothing about the whole file.
        let _ = reader.finish(&mut events);
        events.into_iter().for_each(each);
        Ok(reader.extent().cloned())
    }
}

pub struct Text {
    reader: Decoded<Box<dyn Read>>,
    chunk: Vec<u8>,
    pub is_gzip: bool,
    /// The gzip stream stopped before its end.
    pub cut_short: bool,
}

impl Text {
    pub fn next_chunk(&mut self) -> io::Result<Option<&[u8]>> {
        loop {
            match self.reader.read(&mut self.chunk) {
                Ok(length) => return Ok((length > 0).then(|| &self.chunk[..length])),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.cut_short = true;
                    return Ok(None);
                }
                Err(error) => return Err(error),
            }
        }
    }
}
