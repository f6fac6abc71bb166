//! The section in which an object carries its device code to the link.
//!
//! A record is a magic word, a version and a `postcard` body. `ld -r` joins sections end to end, so
//! one section may hold several.

use anyhow::{Context, Result, ensure};
use backend::{Level, Target};
use serde::{Deserialize, Serialize};

pub const SECTION: &str = ".ferry.device";
const MAGIC: &[u8; 8] = b"FERRYDEV";
const VERSION: u32 = 1;

/// From the least optimised to the most.
pub const LEVELS: [Level; 6] = [Level::O0, Level::O1, Level::Oz, Level::Os, Level::O2, Level::O3];

/// The device code of one source file.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record<'a> {
    pub source: &'a str,
    /// Whether it has kernels or device variables, and not just functions that kernels may call.
    pub has_entries: bool,
    /// Whether the command line named the targets.
    pub has_chosen_targets: bool,
    /// An index into [`LEVELS`].
    pub level: u8,
    pub processor: &'a str,
    pub features: &'a str,
    #[serde(borrow)]
    pub codes: Vec<Code<'a>>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code<'a> {
    /// Several, since most files give every GPU the same code.
    pub targets: Vec<&'a str>,
    pub bitcode: &'a [u8],
}

impl<'a> Record<'a> {
    pub fn add(&mut self, target: Target, bitcode: &'a [u8]) {
        match self.codes.iter_mut().find(|code| code.bitcode == bitcode) {
            Some(code) => code.targets.push(target.name()),
            None => self.codes.push(Code { targets: vec![target.name()], bitcode }),
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = (Target, &'a [u8])> {
        self.codes.iter().flat_map(|code| {
            code.targets.iter().filter_map(|name| Some((name.parse().ok()?, code.bitcode)))
        })
    }

    /// The code for `target`, or else that for another GPU of its vendor.
    pub fn bitcode(&self, target: Target) -> Option<&'a [u8]> {
        let is_kin =
            |other: Target| std::mem::discriminant(&other) == std::mem::discriminant(&target);
        let kin = self.targets().filter(|&(other, _)| is_kin(other));
        kin.max_by_key(|&(other, _)| other == target).map(|(_, bitcode)| bitcode)
    }

    pub fn encode(&self) -> Vec<u8> {
        let header = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        postcard::to_extend(self, header).expect("a vector takes any record")
    }

    pub fn decode_all(mut section: &'a [u8]) -> Result<Vec<Record<'a>>> {
        const DAMAGED: &str = "its device code is damaged";
        let mut records = Vec::new();
        while !section.is_empty() {
            let header = section.strip_prefix(MAGIC).and_then(|rest| rest.split_first_chunk());
            let (version, body) = header.context(DAMAGED)?;
            let version = u32::from_le_bytes(*version);
            ensure!(
                version == VERSION,
                "its device code has version {version}, and this Ferry reads {VERSION}: compile it again"
            );
            let (record, rest) = postcard::take_from_bytes(body).ok().context(DAMAGED)?;
            records.push(record);
            section = rest;
        }
        Ok(records)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_records_come_back_and_other_versions_are_refused() {
        let mut record = Record {
            source: "a.c",
            has_entries: true,
            has_chosen_targets: false,
            level: 4,
            processor: "x86-64",
            features: "",
            codes: Vec::new(),
        };
        record.add(Target::Nvidia("sm_70"), b"gpu");
        record.add(Target::Emu32, b"gpu");
        assert_eq!(record.codes.len(), 1);
        assert_eq!(record.bitcode(Target::Nvidia("sm_90")), Some(&b"gpu"[..]));
        assert_eq!(record.bitcode(Target::Cpu), None);

        let mut section = record.encode().repeat(2);
        assert_eq!(Vec::from_iter(&Record::decode_all(&section).unwrap()), [&record; 2]);
        assert!(Record::decode_all(&section[..section.len() - 1]).is_err());
        section[MAGIC.len()] = 9;
        assert!(Record::decode_all(&section).unwrap_err().to_string().contains("version 9"));
    }
}
