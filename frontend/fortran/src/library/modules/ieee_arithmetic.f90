! A rounding mode's code is its value in the C library's <fenv.h>.
module ieee_arithmetic
  use, intrinsic :: ieee_exceptions
  implicit none
  type :: ieee_class_type
    integer(4), private :: code
  end type
  type :: ieee_round_type
    integer(4), private :: code
  end type
  type(ieee_class_type), parameter :: ieee_other_value = ieee_class_type(0), &
    ieee_signaling_nan = ieee_class_type(1), ieee_quiet_nan = ieee_class_type(2), &
    ieee_negative_inf = ieee_class_type(3), ieee_negative_normal = ieee_class_type(4), &
    ieee_negative_denormal = ieee_class_type(5), ieee_negative_subnormal = ieee_class_type(5), &
    ieee_negative_zero = ieee_class_type(6), ieee_positive_zero = ieee_class_type(7), &
    ieee_positive_denormal = ieee_class_type(8), ieee_positive_subnormal = ieee_class_type(8), &
    ieee_positive_normal = ieee_class_type(9), ieee_positive_inf = ieee_class_type(10)
  type(ieee_round_type), parameter :: ieee_nearest = ieee_round_type(0), &
    ieee_down = ieee_round_type(1024), ieee_up = ieee_round_type(2048), &
    ieee_to_zero = ieee_round_type(3072), ieee_away = ieee_round_type(-1), ieee_other = ieee_round_type(-2)

  intrinsic :: ieee_class, ieee_value, ieee_is_nan, ieee_is_finite, ieee_is_negative, ieee_is_normal
  intrinsic :: ieee_signbit, ieee_unordered, ieee_copy_sign, ieee_next_after, ieee_rem, ieee_logb
  intrinsic :: ieee_rint, ieee_fma, ieee_scalb, ieee_selected_real_kind
  intrinsic :: ieee_get_rounding_mode, ieee_set_rounding_mode, ieee_get_underflow_mode, ieee_set_underflow_mode
  intrinsic :: ieee_support_datatype, ieee_support_denormal, ieee_support_subnormal, ieee_support_divide
  intrinsic :: ieee_support_inf, ieee_support_io, ieee_support_nan, ieee_support_rounding, ieee_support_sqrt
  intrinsic :: ieee_support_standard, ieee_support_underflow_control
end module
