//! Difftest cases that call unmodified crates.io libraries.
//!
//! They use only operations whose results IEEE 754 fixes, and stay clear of `f32` and `f64` denormals.

use glam::{
    BVec4A, DMat3, DVec3, IVec3, Mat2, Mat3A, Mat4, Quat, U8Vec4, UVec2, Vec2, Vec3, Vec3A, Vec4,
    Vec4Swizzles,
};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use num_complex::Complex;

fn mix(hash: u32, word: u32) -> u32 {
    (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13)
}

/// The `n`th of a run of words that differs for each `x`.
fn word(x: u32, n: u32, data: &[u32]) -> u32 {
    mix(data[(x.wrapping_add(n * 7) % 64) as usize], x ^ n)
}

/// Numbers from -8 to 8 that are never zero.
fn reals<const N: usize>(x: u32, first: u32, data: &[u32]) -> [f32; N] {
    core::array::from_fn(|i| (word(x, first + i as u32, data) as i32 >> 7 | 1) as f32 / 2_097_152.0)
}

fn digest(values: &[f32]) -> u32 {
    values.iter().fold(1, |h, v| mix(h, if v.is_nan() { 1 } else { v.to_bits() }))
}

fn digest_doubles(values: &[f64]) -> u32 {
    let bits = values.iter().map(|v| if v.is_nan() { 1 } else { v.to_bits() });
    bits.fold(1, |h, b| mix(mix(h, b as u32), (b >> 32) as u32))
}

fn digest_vectors(vectors: &[Vec4]) -> u32 {
    vectors.iter().fold(1, |h, v| mix(h, digest(&v.to_array())))
}

/// Geometry on three-wide SIMD vectors.
pub fn case_glam_vec3a(x: u32, data: &[u32]) -> u32 {
    let (a, b) = (Vec3A::from_array(reals(x, 0, data)), Vec3A::from_array(reals(x, 3, data)));
    let normal = a.cross(b).normalize_or(Vec3A::Z);
    digest_vectors(&[
        normal.extend(a.dot(b)),
        a.reflect(normal).extend(a.length()),
        a.lerp(b, 0.3).extend(a.distance(b)),
        a.project_onto(b).extend(a.max_element()),
        b.clamp_length_max(4.0).extend(b.element_product()),
        Vec3::from(a / b).extend(a[(x % 3) as usize]),
    ])
}

/// Lane-wise arithmetic, rounding and swizzles.
pub fn case_glam_vec4(x: u32, data: &[u32]) -> u32 {
    let (mut a, b) = (Vec4::from_array(reals(x, 0, data)), Vec4::from_array(reals(x, 4, data)));
    a[(x % 4) as usize] = (x / 4 % 16) as f32 - 7.5;
    digest_vectors(&[
        a * b - a.wzyx() / b.yyxw(),
        a.floor(),
        a.ceil(),
        a.round(),
        a.trunc(),
        a.abs().copysign(-b) + a.signum(),
        a.min(b) + a.clamp(Vec4::NEG_ONE, Vec4::splat(2.0)),
        a.mul_add(b, a.recip()),
        a % b,
        Vec4::new(a.min_element(), a.element_sum(), a.length_recip(), a.dot(b)),
    ])
}

/// Comparison masks and selection, with NaN and infinite lanes.
pub fn case_glam_masks(x: u32, data: &[u32]) -> u32 {
    let (mut a, b) = (Vec4::from_array(reals(x, 0, data)), Vec4::from_array(reals(x, 4, data)));
    a[(x % 4) as usize] = [f32::NAN, f32::INFINITY, b[(x % 4) as usize], 0.5][(x / 4 % 4) as usize];
    let chosen = BVec4A::new(x & 16 != 0, x & 32 != 0, true, false);
    let masks = [
        a.cmplt(b),
        a.cmpge(b),
        a.cmpeq(b),
        a.cmpne(b),
        a.is_nan_mask(),
        !a.cmple(b) ^ chosen,
        a.cmpgt(b) & chosen,
    ];
    let h = masks
        .iter()
        .fold(0, |h, m| mix(h, m.bitmask() + 16 * u32::from(m.any()) + 32 * u32::from(m.all())));
    let narrow = Vec3A::from_vec4(a).cmpgt(Vec3A::ZERO);
    let flags = u32::from(a.is_finite())
        + 2 * u32::from(narrow.test((x % 3) as usize))
        + 4 * b.is_negative_bitmask();
    mix(h, flags)
        ^ digest_vectors(&[Vec4::select(masks[(x % 7) as usize], a, b), a.min(b), b.max(a)])
}

/// Products, determinants and inverses of matrices.
pub fn case_glam_matrices(x: u32, data: &[u32]) -> u32 {
    let m = Mat4::from_cols_array(&reals(x, 0, data));
    let v = Vec4::from_array(reals(x, 16, data));
    let (middle, small) = (Mat3A::from_mat4(m), Mat2::from_cols_array(&v.to_array()));
    let parts = [
        digest(&(m * m.transpose()).to_cols_array()),
        digest(&m.inverse().to_cols_array()),
        digest(&(middle.inverse() * middle).to_cols_array()),
        digest(&(small.inverse() * Vec2::new(1.0, -2.0)).to_array()),
        digest(&[m.determinant(), middle.determinant(), small.determinant()]),
        digest_vectors(&[m * v, m.col((x % 4) as usize), m.row((x / 4 % 4) as usize)]),
    ];
    parts.into_iter().fold(0, mix)
}

/// Rotations by quaternions, and conversions to and from matrices.
pub fn case_glam_quat(x: u32, data: &[u32]) -> u32 {
    let [p, q] = [0, 4].map(|first| Quat::from_array(reals(x, first, data)).normalize());
    let point = Vec3::from_array(reals(x, 8, data));
    let placed = Mat4::from_scale_rotation_translation(Vec3::splat(2.0), p, point);
    digest_vectors(&[
        (p * q.conjugate()).into(),
        p.lerp(q, 0.25).into(),
        Quat::from_mat3a(&Mat3A::from_quat(q)).into(),
        (p * Vec3A::from(point)).extend(p.dot(q)),
        placed.transform_point3(q * point).extend(1.0),
    ])
}

/// Integer and double vectors, and casts between kinds.
pub fn case_glam_other_scalars(x: u32, data: &[u32]) -> u32 {
    let v = Vec4::from_array(reals(x, 0, data)) * 50.0;
    let cell = v.truncate().as_ivec3();
    let turned = cell.cross(IVec3::new(3, -5, 7)).rem_euclid(IVec3::splat(11));
    let colour = v.as_u8vec4().saturating_add(U8Vec4::splat(x as u8));
    let size = UVec2::new(x, data[0]).wrapping_mul(UVec2::splat(77)) >> 3u32;
    let matrix = DMat3::from_cols_array(&reals(x, 4, data).map(f64::from));
    let solved = (matrix.inverse() * cell.as_dvec3()).normalize_or(DVec3::X);
    let words =
        [turned.dot(cell) as u32, u32::from_le_bytes(colour.to_array()), size.max_element()];
    words.into_iter().fold(digest_doubles(&solved.to_array()), mix)
}

/// `f32` transcendental functions, with large angles too.
pub fn case_libm_single(x: u32, data: &[u32]) -> u32 {
    let [a, b] = reals(x, 0, data);
    let angle = libm::ldexpf(a, (x % 5 * 20) as i32);
    digest(&[
        libm::expf(a),
        libm::exp2f(b),
        libm::logf(a),
        libm::log1pf(b),
        libm::powf(a.abs(), b / 2.0),
        libm::sinf(angle),
        libm::cosf(b),
        libm::atan2f(a, b),
        libm::asinf(a / 7.0),
        libm::tanhf(b),
        libm::cbrtf(a),
        libm::erff(b),
    ])
}

/// `f64` transcendental functions.
pub fn case_libm_double(x: u32, data: &[u32]) -> u32 {
    let [a, b] = reals(x, 0, data).map(|v| f64::from(v) / 1.1);
    let (sin, cos) = libm::sincos(libm::ldexp(a, (x % 4 * 30) as i32));
    let powers = [libm::exp(a), libm::log(b), libm::pow(a.abs(), b), libm::hypot(a, b)];
    digest_doubles(&powers)
        ^ digest_doubles(&[sin, cos, libm::acos(a / 7.0), libm::sinh(b), libm::tgamma(a)])
}

/// Functions that `libm` may hand to the host's own instructions.
pub fn case_libm_exact(x: u32, data: &[u32]) -> u32 {
    let [a, b, c] = reals(x, 0, data);
    let (fraction, exponent) = libm::frexpf(a);
    let narrow = [
        libm::sqrtf(a),
        libm::fmaf(a, b, c),
        libm::floorf(a),
        libm::rintf(b),
        libm::fmodf(a, b),
        fraction,
    ];
    let [a, b, c] = [a, b, c].map(|v| f64::from(v) / 0.7);
    let wide = [
        libm::sqrt(a),
        libm::fma(a, b, c),
        libm::ceil(a),
        libm::round(b),
        libm::remainder(a, b),
        libm::modf(c).0,
    ];
    mix(digest(&narrow), exponent as u32) ^ digest_doubles(&wide)
}

/// `f16` conversions over its whole range, and arithmetic.
pub fn case_half_f16(x: u32, data: &[u32]) -> u32 {
    let any = f16::from_bits(word(x, 0, data) as u16);
    let [scaled] = reals(x, 1, data).map(|v| v * f32::from_bits((100 + x % 44) << 23));
    let [a, b] = reals(x, 2, data).map(f16::from_f32);
    // `from_f64` rounds twice on some hosts, so its argument here is one that `f32` holds exactly.
    let results = [
        f16::from_f32(scaled),
        f16::from_f64(scaled.into()),
        a + b,
        a * any,
        a / b,
        a % b,
        -a,
        any.max(b),
    ];
    let h = results.iter().fold(0, |h, v| mix(h, if v.is_nan() { 1 } else { v.to_bits().into() }));
    let order = any.partial_cmp(&a).map_or(7, |o| o as u32) ^ (any.classify() as u32) << 4;
    mix(h, order) ^ digest(&[any.to_f32()]) ^ digest_doubles(&[any.to_f64()])
}

/// `bf16` conversions and arithmetic.
pub fn case_half_bf16(x: u32, data: &[u32]) -> u32 {
    let [a, b, c] = reals(x, 0, data).map(bf16::from_f32);
    let rounded = bf16::from_f32(f32::from_bits(word(x, 3, data) & !0x7fff | 1 << 28));
    let results = [
        rounded,
        a + b,
        a - c,
        a * b,
        a / c,
        a.min(b),
        bf16::from_f64(f64::from(x) / 3.0),
        [a, b, c].iter().sum(),
    ];
    let h = results.iter().fold(0, |h, v| mix(h, if v.is_nan() { 1 } else { v.to_bits().into() }));
    mix(h, a.total_cmp(&b) as u32) ^ digest_doubles(&[c.to_f64()])
}

/// Conversion of slices of run-time length, which the host does in vectors.
pub fn case_half_slices(x: u32, data: &[u32]) -> u32 {
    let (source, length) = (reals::<11>(x, 0, data), (x % 12) as usize);
    let (mut halves, mut back) = ([f16::ONE; 11], [0.0; 11]);
    halves[..length].convert_from_f32_slice(&source[..length]);
    halves.convert_to_f32_slice(&mut back);
    digest(&back) ^ u32::from(halves.reinterpret_cast()[(x % 11) as usize])
}

/// Complex arithmetic on floats and integers.
pub fn case_complex_arithmetic(x: u32, data: &[u32]) -> u32 {
    let [a, b, c, d] = reals(x, 0, data);
    let (p, q) = (Complex::new(a, b), Complex::new(c, d));
    let shifted = p.unscale(16.0) + 1.0;
    let results = [
        p * q,
        p / q,
        p.inv(),
        q.conj() * 0.3 - p,
        shifted.powi((x % 9) as i32 - 4),
        [p, q].iter().product(),
    ];
    let h = results.iter().fold(0, |h, z| mix(h, digest(&[z.re, z.im])));
    let whole = Complex::new((a * 100.0) as i32, (b * 100.0) as i32);
    let rest = whole.powu(2) % Complex::new(7, (x % 5) as i32);
    mix(mix(h, rest.re as u32), rest.im as u32) ^ digest(&[p.norm_sqr(), q.l1_norm()])
}

/// An escape-time loop, which magnifies any difference in rounding.
pub fn case_complex_iteration(x: u32, data: &[u32]) -> u32 {
    let [re, im] = reals(x, 0, data).map(|v| f64::from(v) / 7.0);
    let (c, mut z, mut steps) = (Complex::new(re - 0.5, im), Complex::new(0.0, 0.0), 0);
    while steps < 40 && z.norm_sqr() < 4.0 {
        z = z * z + c;
        steps += 1;
    }
    digest_doubles(&[z.re, z.im]) ^ steps
}

/// Views of the buffer as bytes, halves and structs.
pub fn case_bytemuck_views(x: u32, data: &[u32]) -> u32 {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Vertex {
        id: u32,
        offset: [i16; 2],
        colour: [u8; 4],
    }
    let bytes: &[u8] = bytemuck::cast_slice(data);
    let vertex = bytemuck::cast_slice::<u32, Vertex>(&data[..63])[(x % 21) as usize];
    let unaligned: u64 = bytemuck::pod_read_unaligned(&bytes[(x % 249) as usize..][..8]);
    // The buffer is aligned to words, so the offset and the length alone decide whether this succeeds.
    let halves =
        bytemuck::try_cast_slice::<u8, u16>(&bytes[(x % 7) as usize..][..(x % 5 + 2) as usize]);
    let words = [
        vertex.id ^ vertex.offset[(x % 2) as usize] as u32,
        bytemuck::bytes_of(&vertex)[(x % 12) as usize].into(),
        bytemuck::cast(vertex.colour),
        (unaligned >> 19) as u32,
        halves.map_or(1 << 20, |halves| halves[halves.len() - 1].into()),
    ];
    words.into_iter().fold(0, mix)
}

/// Writes to a local array through views of other widths.
pub fn case_bytemuck_writes(x: u32, data: &[u32]) -> u32 {
    let mut longs: [u64; 4] = bytemuck::cast(reals::<8>(x, 0, data));
    bytemuck::bytes_of_mut(&mut longs)[(x % 32) as usize] = x as u8;
    bytemuck::cast_slice_mut::<u64, i16>(&mut longs)[(x / 32 % 16) as usize] >>= 2;
    bytemuck::fill_zeroes(&mut longs[..(x % 3) as usize]);
    let letter =
        bytemuck::checked::try_cast::<u32, char>(word(x, 9, data) >> 11).map_or(0, char::len_utf8);
    bytemuck::cast_ref::<_, [u32; 8]>(&longs).iter().copied().fold(letter as u32, mix)
}

/// Factorisations of a fixed size, and a matrix on the heap.
pub fn case_nalgebra(x: u32, data: &[u32]) -> u32 {
    use nalgebra::{DMatrix, DVector, Matrix3, Vector3};
    let (matrix, vector) =
        (Matrix3::from_row_slice(&reals::<9>(x, 0, data)), Vector3::from(reals(x, 9, data)));
    let solved = matrix.lu().solve(&vector).unwrap_or_default();
    let factor = (matrix * matrix.transpose() + Matrix3::identity()).cholesky().map(|it| it.l());
    let len = 1 + x as usize % 3;
    let dynamic =
        DMatrix::from_fn(len, len, |row, column| matrix[(row, column)]) * DVector::repeat(len, 0.5);
    mix(
        mix(digest(solved.as_slice()), digest(factor.unwrap_or_default().as_slice())),
        digest(dynamic.as_slice()),
    )
}

pub fn case_parry_ray(x: u32, data: &[u32]) -> u32 {
    use parry3d::math::Vector;
    use parry3d::query::{Ray, RayCast};
    use parry3d::shape::{Ball, Cuboid};
    let [a, b] = reals(x, 0, data).map(|it| it / 8.0);
    let (cuboid, ball) = (Cuboid::new(Vector::new(1.0, 0.5, 0.75)), Ball::new(0.8));
    let shape: &dyn RayCast = if x & 1 == 0 { &cuboid } else { &ball };
    let time = shape.cast_local_ray(&Ray::new(Vector::new(a, b, 3.0), -Vector::Z), 10.0, true);
    digest(&[time.unwrap_or(-1.0)])
}

/// Where the shapes overlap, parry builds a polytope on the heap. That can outgrow the default heap, so this is
/// no case, and has a kernel of its own.
pub fn parry_contact(x: u32, data: &[u32]) -> u32 {
    use parry3d::math::{Pose, Vector};
    use parry3d::query::details::contact_support_map_support_map as contact;
    use parry3d::shape::{Capsule, Cuboid, SupportMap};
    let [a, b, c] = reals(x, 0, data).map(|it| it / 4.0);
    let (cuboid, capsule) = (Cuboid::new(Vector::new(1.0, 0.5, 0.75)), Capsule::new_y(0.5, 0.25));
    let other: &dyn SupportMap = if x & 1 == 0 { &capsule } else { &cuboid };
    digest(&[contact(&Pose::translation(a, b, c), &cuboid, other, 10.0).map_or(0.0, |it| it.dist)])
}

pub fn case_rand(x: u32, _: &[u32]) -> u32 {
    use rand::prelude::*;
    let (mut random, mut order) = (SmallRng::seed_from_u64(x.into()), [1, 2, 3, 4, 5, 6]);
    order.shuffle(&mut random);
    let real = digest(&[random.random(), random.random_range(-2.0..5.0)]);
    order.into_iter().fold(real ^ random.random_range(0..1000), mix)
        ^ u32::from(random.random_bool(0.3))
}

/// `Fbm` keeps its octaves in a `Vec`.
pub fn case_noise(x: u32, data: &[u32]) -> u32 {
    use noise::{Fbm, NoiseFn, Perlin};
    digest_doubles(&[Fbm::<Perlin>::new(x % 4).get(reals::<2>(x, 0, data).map(f64::from))])
}

fn bytes(x: u32, data: &[u32]) -> &[u8] {
    &bytemuck::cast_slice(data)[x as usize % 7..][..x as usize % 200]
}

/// This and the next two choose their code by testing the processor, and cache the result.
pub fn case_memchr(x: u32, data: &[u32]) -> u32 {
    let found = [memchr::memchr(x as u8, bytes(x, data)), memchr::memrchr2(1, 2, bytes(x, data))];
    found.into_iter().fold(0, |all, at| mix(all, at.map_or(999, |at| at as u32)))
}

pub fn case_crc32fast(x: u32, data: &[u32]) -> u32 {
    crc32fast::hash(bytes(x, data))
}

pub fn case_blake3(x: u32, data: &[u32]) -> u32 {
    blake3::hash(bytes(x, data)).as_bytes().iter().fold(0, |all, &byte| mix(all, byte.into()))
}
