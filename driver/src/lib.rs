//! The ferry command.
