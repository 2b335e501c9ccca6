//! The most that is read from Snowflake or from a credential's file, in bytes.

const MIB: usize = 1 << 20;

/// One response, as sent. Large ones come gzipped.
pub const RESPONSE: usize = 128 * MIB;
/// One response, once unzipped. Snowflake's largest partitions are 160 MB.
pub const UNZIPPED_RESPONSE: usize = 256 * MIB;
/// A key or token file. A 4096-bit key takes under 4 KiB.
pub const CREDENTIAL_FILE: usize = 64 * 1024;
