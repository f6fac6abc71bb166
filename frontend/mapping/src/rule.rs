//! The reasons for which data gets its treatment, in the words of `--explain`.

use directives::Standard;
use hir::SourceLanguage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The user's clause of this name.
    Clause(&'static str),
    Implied,
    DefaultMap,
    Scalar,
    Pointer,
    Aggregate,
    Constant,
    UnknownSize,
    UsedMember,
    OnlyMembers,
    BasePointer,
    DeclareTarget,
    Link,
    Literal,
    Parent,
    Gap,
    Path,
    PointerTable,
    Descriptor,
    Attachment,
    Mapper,
}

impl Rule {
    pub fn reason(self, standard: Standard, language: SourceLanguage) -> String {
        let (is_openacc, is_fortran) =
            (standard == Standard::OpenAcc, language == SourceLanguage::Fortran);
        String::from(match self {
            Rule::Clause(name) => return format!("the `{name}` clause lists it"),
            Rule::DefaultMap if is_openacc => {
                "no clause lists it, so the construct's default applies"
            }
            Rule::DeclareTarget if is_openacc => "`declare` puts it on the device",
            Rule::BasePointer if is_openacc => "it is the base pointer of a listed item",
            Rule::Path if is_openacc => "this pointer leads to a listed item",
            Rule::Aggregate if is_fortran => {
                "it is an array, text or a derived type, and no clause lists it"
            }
            Rule::UsedMember if is_fortran => {
                "the region uses this component, and no clause lists it"
            }
            Rule::OnlyMembers if is_fortran => {
                "it owns data, and the region uses only some of its components"
            }
            Rule::Gap if is_fortran => "it is cut around components that have rules of their own",
            Rule::Implied => "the construct implies it",
            Rule::DefaultMap => "no clause lists it, and `defaultmap` applies",
            Rule::Scalar => "it is a scalar that no clause lists",
            Rule::Pointer => "it is a pointer that no clause lists",
            Rule::Aggregate => "it is an aggregate that no clause lists",
            Rule::Constant => "it is a constant",
            Rule::UnknownSize => "its size is unknown, so it must be on the device already",
            Rule::UsedMember => "the region uses this member, and no clause lists it",
            Rule::OnlyMembers => "it owns data, and the region uses only some of its members",
            Rule::BasePointer => "it is the base pointer of a mapped item",
            Rule::DeclareTarget => "`declare target` applies to it",
            Rule::Link => "it is a `link` variable",
            Rule::Literal => "the compiler made it",
            Rule::Parent => "these parts of one object share an allocation",
            Rule::Gap => "it is cut around members that have rules of their own",
            Rule::Path => "this pointer leads to a mapped item",
            Rule::PointerTable => "these pointers lead to the section's rows",
            Rule::Descriptor => "its descriptor holds the bounds",
            Rule::Attachment => "its base pointer must point at the device's copy",
            Rule::Mapper => "a mapper lists it",
        })
    }
}
