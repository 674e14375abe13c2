fn multiply_wide(a: u32, b: u32) -> vec2u {
  let middle = (a >> 16u) * (b & 65535u) + (((a & 65535u) * (b & 65535u)) >> 16u);
  let other = (a & 65535u) * (b >> 16u) + (middle & 65535u);
  return vec2u(a * b, (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u));
}

// The quotient and then the remainder.
fn divide_wide(a: vec2u, b: vec2u) -> vec4u {
  if (a.y | b.y) == 0u {
    return vec4u(a.x / b.x, 0u, a.x % b.x, 0u);
  }
  var quotient = a;
  var rest = vec2u();
  for (var bit = 0u; bit < 64u; bit++) {
    let overflows = rest.y >= 0x80000000u;
    rest = (rest << vec2u(1u)) | (vec2u(quotient.y, rest.x) >> vec2u(31u));
    quotient = (quotient << vec2u(1u)) | vec2u(0u, quotient.x >> 31u);
    if overflows | (rest.y > b.y) | ((rest.y == b.y) & (rest.x >= b.x)) {
      rest -= vec2u(b.x, b.y + u32(rest.x < b.x));
      quotient.x |= 1u;
    }
  }
  return vec4u(quotient, rest);
}
