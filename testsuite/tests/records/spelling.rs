//! How each standard writes a directive.

use crate::items::Item;
use crate::model::{Clause, Count};

#[derive(Clone, Copy, PartialEq)]
pub enum Standard {
    OpenMp,
    OpenAcc,
}

#[derive(Clone, Copy)]
pub enum Directive {
    Enter,
    Exit,
    Region,
    Kernel,
}

impl Standard {
    /// The count that a region or a kernel holds.
    pub fn region_count(self) -> Count {
        match self {
            Standard::OpenMp => Count::Dynamic,
            Standard::OpenAcc => Count::Structured,
        }
    }

    pub fn directive(self, directive: Directive, clauses: &[Clause]) -> String {
        let (openmp, openacc) = match directive {
            Directive::Enter => ("omp target enter data", "acc enter data"),
            Directive::Exit => ("omp target exit data", "acc exit data"),
            Directive::Region => ("omp target data", "acc data"),
            Directive::Kernel => ("omp target", "acc serial"),
        };
        let clauses_as =
            |spell: fn(&Clause) -> String| String::from_iter(clauses.iter().map(spell));
        let finalizes = clauses.iter().any(|clause| clause.map_type == "delete");
        match self {
            Standard::OpenMp => format!("#pragma {openmp}{}", clauses_as(map_clause)),
            Standard::OpenAcc => {
                let finalize = if finalizes { " finalize" } else { "" };
                format!("#pragma {openacc}{finalize}{}", clauses_as(data_clause))
            }
        }
    }

    pub fn update(self, items: &[Item], to_device: bool) -> String {
        let start = match (self, to_device) {
            (Standard::OpenMp, true) => "omp target update to",
            (Standard::OpenMp, false) => "omp target update from",
            (Standard::OpenAcc, true) => "acc update if_present device",
            (Standard::OpenAcc, false) => "acc update if_present self",
        };
        let list: Vec<&str> = items.iter().map(|item| &*item.text).collect();
        format!("#pragma {start}({})", list.join(", "))
    }
}

fn map_clause(Clause { item, map_type, always }: &Clause) -> String {
    format!(" map({}{map_type}: {})", if *always { "always, " } else { "" }, item.text)
}

fn data_clause(Clause { item, map_type, .. }: &Clause) -> String {
    let name = match *map_type {
        "to" => "copyin",
        "from" => "copyout",
        "tofrom" => "copy",
        "alloc" => "create",
        _ => "delete",
    };
    format!(" {name}({})", item.text)
}
