; Products and quotients of `long double _Complex`, which Rust has no type to write. They recover
; infinities as `devicertl/src/libc/complex_arithmetic.rs` does for `double`.

%Complex = type { x86_fp80, x86_fp80 }

define %Complex @__mulxc3(x86_fp80 %a, x86_fp80 %b, x86_fp80 %c, x86_fp80 %d) {
  %left = call %Complex @complex.of(x86_fp80 %a, x86_fp80 %b)
  %right = call %Complex @complex.of(x86_fp80 %c, x86_fp80 %d)
  %plain = call %Complex @complex.times(%Complex %left, %Complex %right)
  %is_lost = call i1 @complex.is_lost(%Complex %plain)
  %left_is_infinite = call i1 @complex.is_infinite(%Complex %left)
  %right_is_infinite = call i1 @complex.is_infinite(%Complex %right)
  %is_infinite = or i1 %left_is_infinite, %right_is_infinite
  %recovers = and i1 %is_lost, %is_infinite
  br i1 %recovers, label %recover, label %keep
keep:
  ret %Complex %plain
recover:
  %infinite = call %Complex @complex.limit(%Complex %left, %Complex %right, x86_fp80 0xK7FFF8000000000000000)
  ret %Complex %infinite
}

; The divisor is first scaled to about 1, so that its square cannot overflow.
define %Complex @__divxc3(x86_fp80 %a, x86_fp80 %b, x86_fp80 %c, x86_fp80 %d) {
  %dividend = call %Complex @complex.of(x86_fp80 %a, x86_fp80 %b)
  %divisor = call %Complex @complex.of(x86_fp80 %c, x86_fp80 %d)
  %size_c = call x86_fp80 @llvm.fabs.f80(x86_fp80 %c)
  %size_d = call x86_fp80 @llvm.fabs.f80(x86_fp80 %d)
  %scale = call x86_fp80 @llvm.maxnum.f80(x86_fp80 %size_c, x86_fp80 %size_d)
  %minus_d = fneg x86_fp80 %d
  %unit_c = fdiv x86_fp80 %c, %scale
  %unit_d = fdiv x86_fp80 %minus_d, %scale
  %unit = call %Complex @complex.of(x86_fp80 %unit_c, x86_fp80 %unit_d)
  %above = call %Complex @complex.times(%Complex %dividend, %Complex %unit)
  %below = call %Complex @complex.times(%Complex %divisor, %Complex %unit)
  %norm = extractvalue %Complex %below, 0
  %above_re = extractvalue %Complex %above, 0
  %above_im = extractvalue %Complex %above, 1
  %re = fdiv x86_fp80 %above_re, %norm
  %im = fdiv x86_fp80 %above_im, %norm
  %plain = call %Complex @complex.of(x86_fp80 %re, x86_fp80 %im)
  %is_lost = call i1 @complex.is_lost(%Complex %plain)
  br i1 %is_lost, label %lost, label %keep
lost:
  %sum = fadd x86_fp80 %size_c, %size_d
  %is_by_zero = fcmp oeq x86_fp80 %sum, 0xK00000000000000000000
  br i1 %is_by_zero, label %by_zero, label %by_other
by_zero:
  %signed = call x86_fp80 @llvm.copysign.f80(x86_fp80 0xK7FFF8000000000000000, x86_fp80 %c)
  %pole = call %Complex @complex.scaled(%Complex %dividend, x86_fp80 %signed)
  ret %Complex %pole
by_other:
  %dividend_is_infinite = call i1 @complex.is_infinite(%Complex %dividend)
  %divisor_is_infinite = call i1 @complex.is_infinite(%Complex %divisor)
  %dividend_is_finite = call i1 @complex.is_finite(%Complex %dividend)
  %divisor_is_finite = call i1 @complex.is_finite(%Complex %divisor)
  %is_huge = and i1 %dividend_is_infinite, %divisor_is_finite
  %is_tiny = and i1 %divisor_is_infinite, %dividend_is_finite
  %recovers = or i1 %is_huge, %is_tiny
  br i1 %recovers, label %recover, label %keep
recover:
  %conjugate = call %Complex @complex.of(x86_fp80 %c, x86_fp80 %minus_d)
  %size = select i1 %is_huge, x86_fp80 0xK7FFF8000000000000000, x86_fp80 0xK00000000000000000000
  %limit = call %Complex @complex.limit(%Complex %dividend, %Complex %conjugate, x86_fp80 %size)
  ret %Complex %limit
keep:
  ret %Complex %plain
}

define internal %Complex @complex.of(x86_fp80 %re, x86_fp80 %im) {
  %half = insertvalue %Complex poison, x86_fp80 %re, 0
  %whole = insertvalue %Complex %half, x86_fp80 %im, 1
  ret %Complex %whole
}

define internal %Complex @complex.times(%Complex %left, %Complex %right) {
  %a = extractvalue %Complex %left, 0
  %b = extractvalue %Complex %left, 1
  %c = extractvalue %Complex %right, 0
  %d = extractvalue %Complex %right, 1
  %ac = fmul x86_fp80 %a, %c
  %bd = fmul x86_fp80 %b, %d
  %ad = fmul x86_fp80 %a, %d
  %bc = fmul x86_fp80 %b, %c
  %re = fsub x86_fp80 %ac, %bd
  %im = fadd x86_fp80 %ad, %bc
  %product = call %Complex @complex.of(x86_fp80 %re, x86_fp80 %im)
  ret %Complex %product
}

define internal %Complex @complex.scaled(%Complex %z, x86_fp80 %factor) {
  %a = extractvalue %Complex %z, 0
  %b = extractvalue %Complex %z, 1
  %re = fmul x86_fp80 %a, %factor
  %im = fmul x86_fp80 %b, %factor
  %scaled = call %Complex @complex.of(x86_fp80 %re, x86_fp80 %im)
  ret %Complex %scaled
}

; An infinity or a zero that points the way of the product.
define internal %Complex @complex.limit(%Complex %left, %Complex %right, x86_fp80 %size) {
  %first = call %Complex @complex.direction(%Complex %left)
  %second = call %Complex @complex.direction(%Complex %right)
  %way = call %Complex @complex.times(%Complex %first, %Complex %second)
  %limit = call %Complex @complex.scaled(%Complex %way, x86_fp80 %size)
  ret %Complex %limit
}

; A finite number that points the same way. An infinite part becomes 1, and a NaN 0.
define internal %Complex @complex.direction(%Complex %z) {
  %is_infinite = call i1 @complex.is_infinite(%Complex %z)
  %a = extractvalue %Complex %z, 0
  %b = extractvalue %Complex %z, 1
  %re = call x86_fp80 @complex.part_of_direction(x86_fp80 %a, i1 %is_infinite)
  %im = call x86_fp80 @complex.part_of_direction(x86_fp80 %b, i1 %is_infinite)
  %direction = call %Complex @complex.of(x86_fp80 %re, x86_fp80 %im)
  ret %Complex %direction
}

define internal x86_fp80 @complex.part_of_direction(x86_fp80 %part, i1 %whole_is_infinite) {
  %size = call x86_fp80 @llvm.fabs.f80(x86_fp80 %part)
  %is_infinite = fcmp oeq x86_fp80 %size, 0xK7FFF8000000000000000
  %is_nan = fcmp uno x86_fp80 %part, %part
  %vanishes = or i1 %is_nan, %whole_is_infinite
  %finite = select i1 %vanishes, x86_fp80 0xK00000000000000000000, x86_fp80 %size
  %new_size = select i1 %is_infinite, x86_fp80 0xK3FFF8000000000000000, x86_fp80 %finite
  %new = call x86_fp80 @llvm.copysign.f80(x86_fp80 %new_size, x86_fp80 %part)
  ret x86_fp80 %new
}

; The masks are those of `llvm.is.fpclass`: 3 for NaNs, 516 for infinities, 504 for the rest.
define internal i1 @complex.is_lost(%Complex %z) {
  %a = extractvalue %Complex %z, 0
  %b = extractvalue %Complex %z, 1
  %first = call i1 @llvm.is.fpclass.f80(x86_fp80 %a, i32 3)
  %second = call i1 @llvm.is.fpclass.f80(x86_fp80 %b, i32 3)
  %both = and i1 %first, %second
  ret i1 %both
}

define internal i1 @complex.is_infinite(%Complex %z) {
  %a = extractvalue %Complex %z, 0
  %b = extractvalue %Complex %z, 1
  %first = call i1 @llvm.is.fpclass.f80(x86_fp80 %a, i32 516)
  %second = call i1 @llvm.is.fpclass.f80(x86_fp80 %b, i32 516)
  %either = or i1 %first, %second
  ret i1 %either
}

define internal i1 @complex.is_finite(%Complex %z) {
  %a = extractvalue %Complex %z, 0
  %b = extractvalue %Complex %z, 1
  %first = call i1 @llvm.is.fpclass.f80(x86_fp80 %a, i32 504)
  %second = call i1 @llvm.is.fpclass.f80(x86_fp80 %b, i32 504)
  %both = and i1 %first, %second
  ret i1 %both
}
