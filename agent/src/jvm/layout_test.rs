//! The JVMTI tables that we declare, against the header of the JDK at hand.

use super::jvmti::sys::{jvmtiEventCallbacks, jvmtiInterface_1_};
use jvmpulse_test_support::Jdk;
use std::mem::offset_of;

/// The names of a struct's members, in their order. Each is one pointer.
fn members(header: &str, opening: &str, closing: &str) -> Vec<String> {
    let end = header.find(closing).expect(closing);
    let body = &header[header[..end].rfind(opening).expect(opening) + opening.len()..end];
    let name = |member: &str| {
        let member = member.rsplit_once("*/").map_or(member, |(_, member)| member);
        let member =
            member.split_once("JNICALL *").map_or(member, |(_, rest)| rest.split(')').next().unwrap());
        member.split([' ', '*']).next_back().unwrap().trim().to_string()
    };
    body.split(';').map(name).filter(|name| !name.is_empty()).collect()
}

macro_rules! assert_slots {
    ($members:expr, $table:ty: $($name:ident)*) => {$(
        // An older JDK's table ends earlier.
        let slot = offset_of!($table, $name) / size_of::<usize>();
        assert!($members.get(slot).is_none_or(|member| member == stringify!($name)), "{}", stringify!($name));
    )*};
}

#[test]
fn each_function_and_callback_that_we_use_has_the_slot_that_jvmti_h_gives_it() {
    let header = std::fs::read_to_string(Jdk::local().home.join("include/jvmti.h")).unwrap();
    let functions = members(&header, "typedef struct jvmtiInterface_1_ {", "} jvmtiInterface_1;");
    let callbacks = members(&header, "typedef struct {", "} jvmtiEventCallbacks;");
    assert!(functions.len() >= 155 && callbacks.len() >= 35, "{functions:?} {callbacks:?}");
    assert_slots!(functions, jvmtiInterface_1_:
        AddCapabilities Deallocate GenerateEvents GetAllThreads GetClassLoader GetClassSignature
        GetClassStatus GetCurrentThread GetExtensionEvents GetLineNumberTable GetLoadedClasses
        GetMethodDeclaringClass GetMethodName GetPhase GetStackTrace GetThreadInfo
        RelinquishCapabilities SetEventCallbacks SetEventNotificationMode SetExtensionEventCallback
        SetHeapSamplingInterval);
    assert_slots!(callbacks, jvmtiEventCallbacks:
        CompiledMethodLoad CompiledMethodUnload GarbageCollectionFinish GarbageCollectionStart
        ResourceExhausted SampledObjectAlloc ThreadEnd ThreadStart VMDeath VMInit VirtualThreadEnd);
}
