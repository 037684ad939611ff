//! Applies the settings to the core's [`Linker`]. Every subcommand links here, so that all of them see the same modules.
//!
//! A *producer* is a vertex or mesh function, which gives varyings. A *resident* is a module that an earlier `convert`
//! left in the output directory. Its source may be gone, so its varyings can be moved, but nothing else can change.

use std::collections::BTreeMap;

use m2v_core::{Declaration, Library, Linker, Locations, Options, Place, Signature};

use crate::Diagnostic;
use crate::observe::guarded;
use crate::settings::{Entry, Selector, Settings};

/// A function's signature, if it has varyings. If they cannot be read, its translation says why.
pub(crate) fn signature_of(library: &Library, index: usize) -> Option<Signature> {
    guarded(|| library.signature(index)).ok()?.ok().filter(|signature| !signature.varyings.is_empty())
}

m2v_core::stored_struct! {
    /// How one module was linked.
    #[derive(Clone, PartialEq)]
    pub(crate) struct Links {
        /// The module's varyings, where the inputs that it takes for each primitive are marked.
        pub signature: Signature,
        /// The place of each of those varyings.
        pub places: Vec<Place>,
    }
}

impl Links {
    pub fn new(signature: Signature, locations: &Locations) -> Self {
        let mut places = Vec::new();
        for varying in &signature.varyings {
            if let Some(place) = locations.place(&varying.key) {
                places.push(place);
            }
        }
        Self { signature, places }
    }

    /// Whether every varying lies where it does in `other`, pinned or not.
    pub fn has_places_of(&self, other: &Self) -> bool {
        let start = |place: &Place| (place.location, place.component);
        self.places.iter().map(start).eq(other.places.iter().map(start))
    }
}

/// A module that an earlier run left in the output directory, and that this run does not make again.
pub(crate) struct Resident {
    /// Its path, for messages.
    pub module: String,
    pub links: Links,
}

/// The links between the functions of one build.
pub struct BuildLinker<'a> {
    linker: Linker,
    entries: &'a [Entry<'a>],
    residents: &'a [Resident],
    /// The producer and the fragment function of each pair that the settings name.
    pairs: Vec<[&'a Entry<'a>; 2]>,
}

impl<'a> BuildLinker<'a> {
    /// `entries` are all the functions of the build, so that the selection has no effect on their locations.
    pub fn new(entries: &'a [Entry<'a>], settings: &Settings) -> Self {
        Self::beside(&[], entries, settings)
    }

    /// Like [`new`](Self::new), where the functions must also agree with some residents.
    pub(crate) fn beside(residents: &'a [Resident], entries: &'a [Entry<'a>], settings: &Settings) -> Self {
        let mut signatures = Vec::new();
        let per_primitive = settings.per_primitive_names();
        for entry in entries {
            if let Some(mut signature) = entry.signature.cloned() {
                signature.mark_per_primitive(&per_primitive);
                if settings.has_wgpu_target() {
                    signature.forbid_packing();
                }
                signatures.push(signature);
            }
        }
        let mut earlier = BTreeMap::new();
        for Resident { links, .. } in residents {
            signatures.push(links.signature.clone());
            for (varying, &place) in links.signature.varyings.iter().zip(&links.places) {
                if place.pinned || !earlier.contains_key(&varying.key) {
                    earlier.insert(varying.key.clone(), place);
                }
            }
        }
        // A pair that names no function is reported with the other names that match nothing.
        let pairs = settings.pairs.iter().filter_map(|pair| pair.find(entries).ok()).collect();
        Self { linker: Linker::relink(&signatures, &settings.varyings, &earlier), entries, residents, pairs }
    }

    pub(crate) fn locations(&self) -> &Locations {
        self.linker.locations()
    }

    /// Whether a pin of this name means a varying of some resident.
    pub(crate) fn resident_has(&self, pin: &str) -> bool {
        self.residents.iter().any(|resident| {
            resident.links.signature.varyings.iter().any(|varying| varying.pin_names().any(|name| name == pin))
        })
    }

    /// The producer and the fragment function of each pair.
    pub(crate) fn pairs(&self) -> &[[&'a Entry<'a>; 2]] {
        &self.pairs
    }

    /// Adds to a function's options what the other functions decide.
    pub fn configure(&self, entry: &Entry, options: &mut Options) -> Result<(), Diagnostic> {
        let Some(signature) = entry.signature else { return Ok(()) };
        let mut partners = Vec::new();
        for [producer, fragment] in &self.pairs {
            let (own, other) = if signature.gives() { (producer, fragment) } else { (fragment, producer) };
            if let Some(partner) = other.signature
                && own.file == entry.file
                && own.name == entry.name
            {
                partners.push(partner);
            }
        }
        self.linker.configure(signature, &partners, options).map_err(|error| {
            let setting = if signature.gives() { "interpolation" } else { "per-primitive" };
            let help = format!("name its partner in `pairs` (`--pair`), or the varying in `{setting}`");
            Diagnostic::from(error).in_file(entry.file).with_help(help)
        })
    }

    /// The reasons why the selected functions cannot be linked as asked.
    pub fn conflicts(&self, selector: &Selector) -> Vec<Diagnostic> {
        let mut conflicts = Vec::new();
        for entry in self.entries {
            if let Some(signature) = entry.signature
                && selector.selects(entry)
                && let Err(error) = self.check_overlap(signature)
            {
                conflicts.push(error.in_file(entry.file));
            }
        }
        for Resident { module, links } in self.residents {
            if let Err(error) = self.check_resident(links) {
                let help = "convert its input in the same command, remove it, or choose another `--out-dir`";
                conflicts.push(error.in_file(module).with_help(help.to_owned()));
            }
        }
        conflicts
    }

    /// Pins can give two varyings of a function one place. Where constants decide which exist, its translation tells.
    fn check_overlap(&self, signature: &Signature) -> Result<(), Diagnostic> {
        let mut holders = BTreeMap::new();
        for varying in &signature.varyings {
            if !varying.optional
                && let Some(Place { location, component, .. }) = self.locations().place(&varying.key)
                && let Some(other) = holders.insert((location, component), varying)
                && other.key != varying.key
            {
                let message = format!("varyings `{}` and `{}` both have location {location}", other.name, varying.name);
                return Err(Diagnostic::options(message).in_function(&signature.entry));
            }
        }
        Ok(())
    }

    fn check_resident(&self, Links { signature, places }: &Links) -> Result<(), Diagnostic> {
        self.check_overlap(signature)?;
        for (Declaration { key, .. }, &Place { location: old, pinned, .. }) in signature.varyings.iter().zip(places) {
            if pinned
                && let Some(new) = self.locations().get(key)
                && new != old
            {
                let message = format!("an earlier run pinned `{key}` to location {old}, not to {new}");
                return Err(Diagnostic::options(message));
            }
        }
        if !signature.gives() {
            for input in &signature.varyings {
                self.check_rate(&signature.entry, input)?;
            }
        }
        Ok(())
    }

    /// A resident fragment function takes an input either for each vertex or for each primitive, and only a new
    /// translation could change that. So if this run gives that input, some producer must give it at the same rate.
    fn check_rate(&self, fragment: &str, input: &Declaration) -> Result<(), Diagnostic> {
        let output_of = |signature: &'a Signature| signature.varying(&input.key).filter(|_| signature.gives());
        let mut other_rate = None;
        for entry in self.entries {
            match entry.signature.and_then(output_of) {
                Some(output) if output.per_primitive == input.per_primitive => return Ok(()),
                Some(_) => other_rate = other_rate.or(Some(entry.name)),
                None => {}
            }
        }
        let Some(producer) = other_rate else { return Ok(()) };
        for resident in self.residents {
            if output_of(&resident.links.signature).is_some_and(|output| output.per_primitive == input.per_primitive) {
                return Ok(());
            }
        }
        let (read, given) = if input.per_primitive { ("primitive", "vertex") } else { ("vertex", "primitive") };
        Err(Diagnostic::options(format!(
            "an earlier run made `{fragment}` read the varying `{}` for each {read}, but `{producer}` gives it for each {given}",
            input.name
        )))
    }
}
