fn multiply_wide(a: u32, b: u32) -> vec2u {
  let middle = (a >> 16u) * (b & 65535u) + (((a & 65535u) * (b & 65535u)) >> 16u);
  let other = (a & 65535u) * (b >> 16u) + (middle & 65535u);
  return vec2u(a * b, (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u));
}

// One digit of Knuth's long division, in base 2^16. The divisor's top bit is set, and `top` is less than it.
fn divide_digit(top: u32, next: u32, divisor: u32) -> u32 {
  let high = divisor >> 16u;
  var digit = min(top / high, 65535u);
  var rest = top - digit * high;
  digit -= u32((rest < 65536u) & (digit * (divisor & 65535u) > ((rest << 16u) | next)));
  rest = top - digit * high;
  return digit - u32((rest < 65536u) & (digit * (divisor & 65535u) > ((rest << 16u) | next)));
}

// The quotient of two words by one, which is greater than the high one.
fn divide_narrowing(a: vec2u, b: u32) -> u32 {
  let shift = countLeadingZeros(b);
  let divisor = b << shift;
  let top = (a.y << shift) | ((a.x >> 1u) >> (31u - shift));
  let low = a.x << shift;
  let first = divide_digit(top, low >> 16u, divisor);
  let rest = ((top << 16u) | (low >> 16u)) - first * divisor;
  return (first << 16u) | divide_digit(rest, low & 65535u, divisor);
}

fn subtract_wide(a: vec2u, b: vec2u) -> vec2u {
  return a - vec2u(b.x, b.y + u32(a.x < b.x));
}

// The quotient and then the remainder. It has no loop, which lavapipe could end early.
fn divide_wide(a: vec2u, b: vec2u) -> vec4u {
  if (a.y | b.y) == 0u {
    return vec4u(a.x / b.x, 0u, a.x % b.x, 0u);
  }
  if b.y == 0u {
    let low = divide_narrowing(vec2u(a.x, a.y % b.x), b.x);
    return vec4u(low, a.y / b.x, a.x - low * b.x, 0u);
  }
  // Half the dividend over the divisor's top 32 bits gives the quotient, or one more.
  let shift = countLeadingZeros(b.y);
  let top = (b.y << shift) | ((b.x >> 1u) >> (31u - shift));
  let estimate = divide_narrowing(vec2u((a.x >> 1u) | (a.y << 31u), a.y >> 1u), top) >> (31u - shift);
  let least = estimate - u32(estimate != 0u);
  let rest = subtract_wide(a, multiply_wide(least, b.x) + vec2u(0u, least * b.y));
  let is_short = (rest.y > b.y) | ((rest.y == b.y) & (rest.x >= b.x));
  return vec4u(least + u32(is_short), 0u, select(rest, subtract_wide(rest, b), is_short));
}
