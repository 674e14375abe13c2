//! Kernels with one `type_name`, which must each run their own code.

use first::{Value, assert_compiled, run};
use khal::{Device, Error, Grid};
use khal_std::prelude::*;

khal::kernels!();

macro_rules! launch {
    ($kernel:ty, $device:expr) => {{
        let mut out = $device.zeros::<u32>(1).unwrap();
        <$kernel>::launch($device, Grid::workgroups(1), &mut out).unwrap();
        assert_compiled::<$kernel>($device);
        out.to_vec().unwrap()[0]
    }};
}

/// The kernels have the same text and place, and only a constant beside them differs.
macro_rules! kernels {
    ($device:expr; $($(#[$cfg:meta])* $value:literal),*) => {
        vec![$($(#[$cfg])* {
            const VALUE: u32 = $value;
            #[kernel(workgroup_size = 1)]
            fn k<B: Backend>(_: Lane<B>, out: SliceMut<B, u32>) {
                out.write(0, VALUE);
            }
            launch!(k, $device)
        }),*]
    };
}

macro_rules! local_struct {
    ($device:expr, $value:literal) => {{
        struct Local;
        impl Value for Local {
            fn value() -> u32 {
                $value
            }
        }
        launch!(of_type<Local>, $device)
    }};
}

#[kernel(workgroup_size = 1)]
fn of_type<B: Backend, V: Value>(_: Lane<B>, out: SliceMut<B, u32>) {
    out.write(0, V::value());
}

#[kernel(workgroup_size = 1)]
fn of_flag<B: Backend, const FLAG: bool>(_: Lane<B>, out: SliceMut<B, u32>) {
    out.write(0, FLAG.into());
}

fn definitions(device: &Device) {
    assert_eq!(kernels!(device; 1, 2, 3), [1, 2, 3]);
    assert_eq!(kernels!(device; #[cfg(debug_assertions)] 4, 5).last(), Some(&5));
    assert_eq!(kernels!(device; #[cfg(not(khal_device))] 6, 7), [6, 7]);
    #[cfg(debug_assertions)]
    assert_eq!(kernels!(device; 8), [8]);
}

fn arguments(device: &Device) {
    assert_eq!([local_struct!(device, 1), local_struct!(device, 2)], [1, 2]);
    // Each build has one instance, and they have different names.
    assert_eq!(launch!(of_flag<{ cfg!(khal_device) }>, device), 0);
}

/// The closures that a device build lacks come first, so that it numbers the others differently.
fn closures(device: &Device) {
    #[cfg(debug_assertions)]
    assert_eq!(run(device, || 1).unwrap(), 1);
    #[cfg(not(khal_device))]
    assert_eq!(run(device, || 2).unwrap(), 2);
    assert_eq!(run(device, || 3).unwrap(), 3);
    assert_eq!(run(device, || 4).unwrap(), 4);
}

/// Each build has one instance, and they have one name. No other closure is given to this kernel.
fn swapped(device: &Device) {
    let value = if cfg!(khal_device) { third::run(device, || 0) } else { third::run(device, || 1) };
    assert_eq!(value.unwrap(), 1);
}

fn crates(device: &Device) {
    let values =
        [launch!(first::own, device), launch!(second::own, device), launch!(third::own, device)];
    assert_eq!(values, [100, 200, 300]);
    assert_eq!(
        [first::two_closures(device), second::two_closures(device)],
        [[101, 102], [201, 202]]
    );
}

fn faults(device: &Device) {
    let first = (run(device, || panic!("first")), line!());
    let second = (run(device, || panic!("second")), line!());
    for ((result, line), message) in [first, second].into_iter().zip(["first", "second"]) {
        let Err(Error::Fault(fault)) = result else { panic!("{result:?}") };
        assert_eq!((&*fault.message, fault.line), (message, line));
    }
}

/// An ambiguous kernel in both builds is compiled as any other kernel, and one that cannot be compiled
/// does not fail a build that only the host's `cfg`s give it to.
fn host_code(device: &Device) {
    let is_compiled =
        device.info().target.is_some() || std::env::var("KHAL_DEVICE").unwrap() == "cpu";
    assert_eq!(run(device, || cfg!(khal_device).into()).unwrap(), u32::from(is_compiled));
    let value = run(device, || cfg!(debug_assertions).into()).unwrap();
    assert_eq!(value, u32::from(cfg!(debug_assertions)));
    #[cfg(not(khal_device))]
    {
        #[kernel(workgroup_size = 1)]
        fn asks<B: Backend>(_: Lane<B>) {
            std::process::id();
        }
        match asks::launch(device, Grid::workgroups(1)) {
            Ok(()) => assert!(device.info().target.is_none()),
            Err(error) => assert!(error.to_string().contains("cannot call"), "{error}"),
        }
    }
}

fn main() {
    let device = Device::best().unwrap();
    for check in [definitions, arguments, closures, swapped, crates, faults, host_code] {
        check(&device);
    }
    println!("each ran its own code");
}
