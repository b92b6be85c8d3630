//! libjvm's ELF symbol table, for what vmStructs does not name. A stripped JVM has none.

use super::Jvm;
use super::memory::{Address, Plain, Slot};
use memmap2::Mmap;
use object::NativeEndian;
use object::elf::{SHT_SYMTAB, STT_FUNC, STT_OBJECT};
use object::read::elf::{FileHeader, Sym};
use std::fs::File;

#[cfg(target_pointer_width = "64")]
type Header = object::elf::FileHeader64<NativeEndian>;
#[cfg(target_pointer_width = "32")]
type Header = object::elf::FileHeader32<NativeEndian>;

#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    pub address: Address,
    pub size: usize,
}

#[derive(Default)]
pub struct Symbols(Vec<(String, Symbol)>);

impl Symbols {
    pub fn get(&self, name: &str) -> Option<Symbol> {
        self.iter().find(|(found, _)| *found == name).map(|(_, symbol)| symbol)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Symbol)> {
        self.0.iter().map(|(name, symbol)| (name.as_str(), *symbol))
    }

    /// A static variable, if it has the size of a `T`.
    pub fn slot<T: Plain>(&self, name: &str) -> Option<Slot<T>> {
        let fits = |symbol: &Symbol| {
            symbol.size == size_of::<T>() && symbol.address.0.is_multiple_of(align_of::<T>())
        };
        // SAFETY: the symbol is that long, and lives as long as the library.
        self.get(name).filter(fits).map(|symbol| unsafe { Slot::new(symbol.address) })
    }
}

impl Jvm {
    /// Finds mangled names in one pass of about a millisecond, so ask for all at once.
    /// A name has eight bytes or more.
    pub fn symbols(&self, names: &[&str]) -> Result<Symbols, String> {
        let library = self.library.as_ref().ok_or("the JVM's library was not found")?;
        let file = File::open(&library.path).map_err(|error| format!("cannot read libjvm: {error}"))?;
        // SAFETY: the process runs from this very file, so it could not survive a change to it either.
        let image = unsafe { Mmap::map(&file) }.map_err(|error| format!("cannot read libjvm: {error}"))?;
        // SAFETY: a library's first page is mapped at its base.
        let loaded: [u8; 1024] = unsafe { library.base.read() };
        // That much holds the build id and the size of each segment.
        if !image.starts_with(&loaded) {
            return Err("libjvm was replaced on disk after this JVM started".into());
        }
        scan(&image, library.base, names).ok_or_else(|| "libjvm has no symbol table".into())
    }
}

fn scan(image: &[u8], base: Address, names: &[&str]) -> Option<Symbols> {
    let sections = Header::parse(image).ok()?.sections(NativeEndian, image).ok()?;
    let table = sections.symbols(NativeEndian, image, SHT_SYMTAB).ok().filter(|table| !table.is_empty())?;
    let strings = object::read::elf::SectionHeader::data(
        sections.section(table.string_section()).ok()?,
        NativeEndian,
        image,
    )
    .ok()?;
    // Comparing one word first spares measuring some 60,000 names.
    let opening = |name: &[u8]| name.first_chunk().copied().map(u64::from_ne_bytes);
    let openings: Vec<u64> = names.iter().filter_map(|name| opening(name.as_bytes())).collect();
    let defined = table.iter().filter(|symbol| {
        matches!(symbol.st_type(), STT_OBJECT | STT_FUNC) && !symbol.is_undefined(NativeEndian)
    });
    let found = defined.filter_map(|symbol| {
        let rest = strings.get(symbol.st_name(NativeEndian) as usize..)?;
        opening(rest).filter(|opening| openings.contains(opening))?;
        let name = std::ffi::CStr::from_bytes_until_nul(rest)
            .ok()?
            .to_str()
            .ok()
            .filter(|name| names.contains(name))?;
        let (offset, size) = (symbol.st_value(NativeEndian) as usize, symbol.st_size(NativeEndian) as usize);
        Some((name.into(), Symbol { address: base + offset, size }))
    });
    Some(Symbols(found.collect()))
}
