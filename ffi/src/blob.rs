//! Bytes that reach the host, or come from it, in one copy.
//! uniffi moves a `Vec<u8>` a byte at a time.

use bytes::{Buf, Bytes};
use uniffi::{FfiConverter, MetadataBuffer, TypeId};

use crate::UniFfiTag;

/// The host sees uniffi's own `bytes`: a `ByteArray` or `Data`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blob(pub Bytes);

// SAFETY: this is the layout of the type that the metadata names: a 32-bit length, then the bytes.
#[allow(unsafe_code)]
unsafe impl FfiConverter<UniFfiTag> for Blob {
    uniffi::ffi_converter_rust_buffer_lift_and_lower!(UniFfiTag);

    const TYPE_ID_META: MetadataBuffer = <Vec<u8> as TypeId<UniFfiTag>>::TYPE_ID_META;

    fn write(Self(bytes): Self, buffer: &mut Vec<u8>) {
        let length = i32::try_from(bytes.len()).expect("a host's array holds less than 2 GiB");
        // With room for later fields, so that the buffer is not copied in order to grow.
        buffer.reserve(bytes.len() + 512);
        buffer.extend(length.to_be_bytes());
        buffer.extend_from_slice(&bytes);
    }

    fn try_read(buffer: &mut &[u8]) -> uniffi::Result<Self> {
        let length = usize::try_from(buffer.try_get_i32()?)?;
        uniffi::check_remaining(buffer, length)?;
        Ok(Self(buffer.copy_to_bytes(length)))
    }
}

uniffi::derive_ffi_traits!(local Blob);
