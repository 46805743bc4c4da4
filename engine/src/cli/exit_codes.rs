//! What a script can tell from the exit code alone.

pub const DONE: u8 = 0;

pub const PARTLY_DONE: u8 = 1;

pub const REFUSED: u8 = 2;

pub const WRONG_ARGUMENTS: u8 = 3;
