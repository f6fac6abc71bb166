; Products and quotients of `long double _Complex`, which Rust has no type to write.

%Complex = type { x86_fp80, x86_fp80 }

define %Complex @__mulxc3(x86_fp80 %a, x86_fp80 %b, x86_fp80 %c, x86_fp80 %d) {
  %ac = fmul x86_fp80 %a, %c
  %bd = fmul x86_fp80 %b, %d
  %ad = fmul x86_fp80 %a, %d
  %bc = fmul x86_fp80 %b, %c
  %re = fsub x86_fp80 %ac, %bd
  %im = fadd x86_fp80 %ad, %bc
  %half = insertvalue %Complex poison, x86_fp80 %re, 0
  %whole = insertvalue %Complex %half, x86_fp80 %im, 1
  ret %Complex %whole
}

; The divisor is first scaled to about 1, so that its square cannot overflow.
define %Complex @__divxc3(x86_fp80 %a, x86_fp80 %b, x86_fp80 %c, x86_fp80 %d) {
  %size_c = call x86_fp80 @llvm.fabs.f80(x86_fp80 %c)
  %size_d = call x86_fp80 @llvm.fabs.f80(x86_fp80 %d)
  %scale = call x86_fp80 @llvm.maxnum.f80(x86_fp80 %size_c, x86_fp80 %size_d)
  %unit_c = fdiv x86_fp80 %c, %scale
  %unit_d = fdiv x86_fp80 %d, %scale
  %minus_d = fneg x86_fp80 %unit_d
  %above = call %Complex @__mulxc3(x86_fp80 %a, x86_fp80 %b, x86_fp80 %unit_c, x86_fp80 %minus_d)
  %below = call %Complex @__mulxc3(x86_fp80 %c, x86_fp80 %d, x86_fp80 %unit_c, x86_fp80 %minus_d)
  %norm = extractvalue %Complex %below, 0
  %above_re = extractvalue %Complex %above, 0
  %above_im = extractvalue %Complex %above, 1
  %re = fdiv x86_fp80 %above_re, %norm
  %im = fdiv x86_fp80 %above_im, %norm
  %half = insertvalue %Complex poison, x86_fp80 %re, 0
  %whole = insertvalue %Complex %half, x86_fp80 %im, 1
  ret %Complex %whole
}
