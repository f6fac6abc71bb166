//! Files in, declarations or a fault out. The source that made the files is beside them.

use super::*;

const FILES: [&[u8]; 2] =
    [include_bytes!("../samples/sample-15.mod"), include_bytes!("../samples/sample-16.mod")];

fn named<'m>(module: &'m Module, name: &str) -> &'m Symbol {
    &module[module.names.iter().find(|(own, _)| own == name).unwrap().1]
}

fn unpacked(file: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    flate2::read::GzDecoder::new(file).read_to_end(&mut text).unwrap();
    text
}

#[test]
fn both_versions_give_the_same_declarations() {
    for (file, version) in std::iter::zip(FILES, VERSIONS) {
        let module = read(file).unwrap();
        assert_eq!(module.version, version);
        let SymbolKind::Parameter(_, value) = &named(&module, "half").kind else { panic!() };
        assert_eq!(value.kind, ExprKind::Real("-0x0.8000000p0".into()));
        assert_eq!(named(&module, "calls").link_name, "__sample_MOD_calls");
        assert_eq!(module.commons[0].link_name, "block_");

        let send = named(&module, "send");
        let SymbolKind::Procedure(Procedure { interface: Interface::Dummies(dummies), .. }) =
            &send.kind
        else {
            panic!()
        };
        assert_eq!(send.link_name, "send_");
        assert!(module[dummies[0].unwrap()].attributes.contains(Attributes::NO_ARG_CHECK));

        let SymbolKind::Type(shape) = &named(&module, "shape").kind else { panic!() };
        assert_eq!(module[shape.bindings[0].procedure].link_name, "__sample_MOD_same");
        assert_eq!(shape.generics[0].name, GenericName::Operator("==".into()));
        assert_eq!(shape.table.as_deref(), Some("__sample_MOD___vtab_sample_Shape"));
    }
}

#[test]
fn another_version_is_named() {
    let fault = |text: &str| read(text.as_bytes()).unwrap_err().to_string();
    assert!(
        fault("GFORTRAN module version '17' created from a.f90\n").contains("a newer gfortran")
    );
    assert!(
        fault("GFORTRAN module version '10' created from a.f90\n").contains("an older gfortran")
    );
}

#[test]
fn a_file_that_is_cut_short_is_damaged() {
    let text = unpacked(FILES[0]);
    for whole in [FILES[0], text.trim_ascii_end()] {
        for length in (2..whole.len()).step_by(37) {
            assert!(matches!(read(&whole[..length]), Err(Error::Damaged(_))), "{length}");
        }
    }
}

#[test]
fn a_changed_byte_never_panics() {
    let text = unpacked(FILES[1]);
    let faults = (0..text.len()).step_by(7).filter(|&at| {
        let mut changed = text.clone();
        changed[at] = b"9( )'X"[at % 6];
        read(&changed).is_err()
    });
    assert!(faults.count() > 100);
}
