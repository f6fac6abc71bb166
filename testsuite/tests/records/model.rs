//! The rules of OpenMP's and OpenACC's data clauses, byte by byte.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::items::Item;
use crate::spelling::Standard;
use crate::types::{Address, POINTER_BYTES, World};

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Undefined,
    Number(u8),
    /// Part of a pointer that has its value on the host.
    HostPointer,
    /// Part of a pointer that was attached to the storage with this identity.
    Attached(usize),
}

#[derive(Clone)]
struct Storage {
    identity: usize,
    bytes: Range<Address>,
    /// By [`Count`].
    references: [u32; 2],
    /// OpenACC's attachment counters, by the pointer's address.
    attachments: BTreeMap<Address, u32>,
}

/// OpenMP has only the dynamic count.
#[derive(Clone, Copy)]
pub enum Count {
    Dynamic,
    Structured,
}

#[derive(Clone)]
pub struct Clause {
    pub item: Item,
    /// As OpenMP spells it.
    pub map_type: &'static str,
    pub always: bool,
}

#[derive(Clone)]
pub struct Model {
    standard: Standard,
    host: Vec<Byte>,
    device: Vec<Byte>,
    is_pointer: Vec<bool>,
    storages: Vec<Storage>,
    last_identity: usize,
}

impl Model {
    pub fn new(world: &World, standard: Standard) -> Model {
        let mut is_pointer = vec![false; world.bytes];
        for pointer in &world.pointers {
            is_pointer[pointer.slot..][..POINTER_BYTES].fill(true);
        }
        let (host, device) =
            (vec![Byte::HostPointer; world.bytes], vec![Byte::Undefined; world.bytes]);
        Model { standard, host, device, is_pointer, storages: Vec::new(), last_identity: 0 }
    }

    fn storage(&self, address: Address) -> Option<&Storage> {
        self.storages.iter().find(|storage| storage.bytes.contains(&address))
    }

    fn storage_mut(&mut self, address: Address) -> Option<&mut Storage> {
        self.storages.iter_mut().find(|storage| storage.bytes.contains(&address))
    }

    /// A conforming program names only bytes that are all in one storage, or all absent.
    fn conforms(&self, bytes: &Range<Address>) -> bool {
        let identity = |address| self.storage(address).map(|storage| storage.identity);
        bytes.clone().all(|address| identity(address) == identity(bytes.start))
    }

    /// As `scribble` in the C prelude.
    pub fn scribble(&mut self, seed: usize) {
        for address in (0..self.host.len()).filter(|&address| !self.is_pointer[address]) {
            let value = (seed + 7 * address) as u8;
            (self.host[address], self.device[address]) =
                (Byte::Number(value), Byte::Number(!value));
        }
    }

    fn assign(&mut self, address: Address, to_device: bool) {
        match self.device[address] {
            Byte::Attached(_) => {}
            _ if to_device => self.device[address] = self.host[address],
            value => self.host[address] = value,
        }
    }

    /// Moves each byte by the rule of the innermost clause that holds it, if `is_due` or `always`.
    fn transfer(&mut self, clauses: &[Clause], way: &str, is_due: impl Fn(&Storage) -> bool) {
        for address in 0..self.host.len() {
            let holding = clauses.iter().filter(|clause| clause.item.extent().contains(&address));
            let innermost = holding.max_by_key(|clause| clause.item.depth);
            if let (Some(clause), Some(storage)) = (innermost, self.storage(address))
                && clause.map_type.contains(way)
                && (clause.always || is_due(storage))
            {
                self.assign(address, way == "to");
            }
        }
    }

    /// `None` if the directive does not conform.
    pub fn enter(&mut self, clauses: &[Clause], count: Count) -> Option<()> {
        let last_old = self.last_identity;
        for span in self.spans(clauses)? {
            if self.storage(span.start).is_none() {
                self.last_identity += 1;
                self.device[span.clone()].fill(Byte::Undefined);
                self.storages.push(Storage {
                    identity: self.last_identity,
                    bytes: span.clone(),
                    references: [0; 2],
                    attachments: BTreeMap::new(),
                });
            }
            self.storage_mut(span.start)?.references[count as usize] += 1;
        }
        self.transfer(clauses, "to", |storage| storage.identity > last_old);
        for Clause { item, always, .. } in clauses {
            let Some(&slot) = item.chain.last() else { continue };
            let data = self.storage(item.runs[0].start)?.identity;
            let (standard, is_attached) =
                (self.standard, self.device[slot] == Byte::Attached(data));
            let Some(holder) = self.storage_mut(slot) else { continue };
            if standard == Standard::OpenAcc {
                let counter = holder.attachments.entry(slot).or_default();
                *counter = if is_attached { *counter + 1 } else { 1 };
            } else if !always && holder.identity.max(data) <= last_old {
                continue;
            }
            self.device[slot..][..POINTER_BYTES].fill(Byte::Attached(data));
        }
        Some(())
    }

    pub fn exit(&mut self, clauses: &[Clause], count: Count) -> Option<()> {
        clauses.iter().for_each(|clause| self.detach(clause));
        for span in self.spans(clauses)? {
            let deletes = |clause: &Clause| {
                clause.map_type == "delete" && span.contains(&clause.item.runs[0].start)
            };
            if let Some(storage) = self.storage_mut(span.start) {
                let references = &mut storage.references[count as usize];
                *references =
                    if clauses.iter().any(deletes) { 0 } else { references.saturating_sub(1) };
            }
        }
        self.transfer(clauses, "from", |storage| storage.references == [0; 2]);
        self.storages.retain(|storage| storage.references != [0; 2]);
        self.pointers_survive()
    }

    /// OpenMP counts no attachments, so this leaves its pointers alone.
    fn detach(&mut self, Clause { item, map_type, .. }: &Clause) {
        if let Some(&slot) = item.chain.last()
            && let Some(holder) = self.storage_mut(slot)
            && let Some(counter @ 1..) = holder.attachments.get_mut(&slot)
        {
            *counter = if *map_type == "delete" { 0 } else { *counter - 1 };
            if *counter == 0 {
                self.device[slot..][..POINTER_BYTES].fill(Byte::HostPointer);
            }
        }
    }

    pub fn update(&mut self, items: &[Item], to_device: bool) -> Option<()> {
        for item in items {
            self.conforms(&item.extent()).then_some(())?;
            if self.storage(item.runs[0].start).is_some() {
                item.runs
                    .iter()
                    .flat_map(Clone::clone)
                    .for_each(|address| self.assign(address, to_device));
            }
        }
        self.pointers_survive()
    }

    /// Copying back a pointer that the device never got would spoil the later directives.
    fn pointers_survive(&self) -> Option<()> {
        let mut bytes = self.host.iter().zip(&self.is_pointer);
        bytes.all(|(&byte, &is_pointer)| !is_pointer || byte == Byte::HostPointer).then_some(())
    }

    /// The items in one object are mapped as one, from the first to the last.
    fn spans(&self, clauses: &[Clause]) -> Option<Vec<Range<Address>>> {
        let mut spans = BTreeMap::new();
        for Clause { item, .. } in clauses {
            let Range { start, end } = item.extent();
            let span = spans.entry(item.object).or_insert(start..end);
            *span = span.start.min(start)..span.end.max(end);
        }
        spans.into_values().map(|span| self.conforms(&span).then_some(span)).collect()
    }

    /// Has a kernel invert the item's first byte, if it can reach that and it is a number.
    pub fn invert(&mut self, item: &Item) -> bool {
        let address = item.runs[0].start;
        let leads_to = |slot: Address, next: Address| {
            let attached = self
                .storage(slot)
                .and(self.storage(next))
                .map(|next| Byte::Attached(next.identity));
            attached == Some(self.device[slot])
        };
        let nexts = item.chain.iter().skip(1).chain([&address]);
        let is_reached = item.chain.iter().zip(nexts).all(|(&slot, &next)| leads_to(slot, next));
        let (true, Byte::Number(value)) = (is_reached, self.device[address]) else { return false };
        self.device[address] = Byte::Number(!value);
        true
    }

    /// What `show` in the C prelude prints, with `?` where anything may be.
    pub fn show(&self) -> String {
        let spell = |byte: Byte| match byte {
            Byte::Number(value) => format!("{value:02x}"),
            Byte::HostPointer => "HH".into(),
            Byte::Attached(data) if self.storages.iter().any(|s| s.identity == data) => "DD".into(),
            Byte::Attached(_) | Byte::Undefined => "??".into(),
        };
        let on_device =
            |address| self.storage(address).map_or("--".into(), |_| spell(self.device[address]));
        let host: String = self.host.iter().copied().map(spell).collect();
        format!("{host} {}", (0..self.device.len()).map(on_device).collect::<String>())
    }
}
