//! Android verifies certificates in Java, so the verifier needs the application's context.

#![allow(unsafe_code)]

use jni::objects::JObject;
use jni::{EnvUnowned, Outcome, sys};

/// Call it once, before the first HTTPS request. It is plain C, not a JNI method, because a bundled
/// SDK renames the Java package. Returns 1 on success.
///
/// # Safety
/// `env` is the calling thread's, and `context` a live reference to an `android.content.Context`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn surefoot_android_init(
    env: *mut sys::JNIEnv,
    context: sys::jobject,
) -> i32 {
    // SAFETY: the caller's promise.
    let mut env = unsafe { EnvUnowned::from_raw(env) };
    let outcome = env.with_env(|env| {
        // SAFETY: the caller's promise.
        let context = unsafe { JObject::from_raw(env, context) };
        rustls_platform_verifier::android::init_with_env(env, context)
    });
    matches!(outcome.into_outcome(), Outcome::Ok(())).into()
}
