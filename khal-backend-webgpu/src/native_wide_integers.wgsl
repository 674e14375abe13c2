fn multiply_wide(a: u32, b: u32) -> vec2u {
  let product = u64(a) * u64(b);
  return vec2u(u32(product), u32(product >> 32u));
}

// The quotient and then the remainder.
fn divide_wide(a: vec2u, b: vec2u) -> vec4u {
  if (a.y | b.y) == 0u {
    return vec4u(a.x / b.x, 0u, a.x % b.x, 0u);
  }
  let dividend = u64(a.x) | (u64(a.y) << 32u);
  let divisor = u64(b.x) | (u64(b.y) << 32u);
  let quotient = dividend / divisor;
  let rest = dividend - quotient * divisor;
  return vec4u(u32(quotient), u32(quotient >> 32u), u32(rest), u32(rest >> 32u));
}
