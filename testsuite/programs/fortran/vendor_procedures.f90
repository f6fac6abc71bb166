! gfortran's own procedures, as functions and as subroutines. A program's own of the same name come first.
program vendor_procedures
  implicit none
  character(512) :: here, name
  character :: letter
  integer :: status, facts(13), parts(9), unit
  real :: times(2), spent

  if (getcwd(here) /= 0 .or. here(1:1) /= '/' .or. getcwd(letter) == 0) error stop 1
  if (hostnm(name) /= 0 .or. name == '' .or. getpid() <= 0) error stop 2
  write (name, '(a, i0)') 'vendor_', getpid()
  open (newunit=unit, file=name, access='stream')
  write (unit) 'abcdef'
  if (ftell(unit) /= 6) error stop 3
  call fseek(unit, 2, 0, status)
  read (unit) letter
  if (status /= 0 .or. letter /= 'c' .or. isatty(unit) .or. fnum(unit) < 3) error stop 4
  close (unit)
  call chmod(name, 'u=rw,go=', status)
  if (status /= 0 .or. access(name, 'rw') /= 0 .or. access(name, 'x') == 0) error stop 5
  if (stat(name, facts) /= 0) error stop 6
  if (facts(8) /= 6 .or. iand(facts(3), 511) /= 384) error stop 7
  call rename(name, trim(name) // '.new', status)
  if (status /= 0) error stop 8
  call unlink(name, status)
  if (status /= 2 .or. ierrno() /= 2) error stop 9
  if (symlnk(trim(name) // '.new', name) /= 0) error stop 10
  call lstat(name, facts)
  if (ishft(facts(3), -12) /= 10) error stop 11
  call unlink(trim(name) // '.new')
  call unlink(name, status)
  if (status /= 0 .or. chdir('/') /= 0) error stop 12
  if (getcwd(name) /= 0) error stop 13
  status = chdir(here)
  if (name /= '/') error stop 13

  open (newunit=unit, status='scratch')
  call fputc(unit, 'x')
  call fputc(unit, 'y', status)
  rewind (unit)
  status = fgetc(unit, letter)
  if (fgetc(unit, name) /= 0) error stop 14
  if (letter /= 'x' .or. name /= 'y') error stop 15

  call gmtime(86400 * 365 + 3723, parts)
  if (any(parts(:6) /= [3, 2, 1, 1, 0, 71])) error stop 16
  call idate(parts(:3))
  call fdate(name)
  if (len(ctime(time8())) /= 24 .or. len_trim(name) /= 24 .or. parts(3) < 2020) error stop 17
  call etime(times, spent)
  if (spent < 0 .or. abs(spent - sum(times)) > 1e-3 .or. second() < 0) error stop 18
  if (system('exit 0') /= 0 .or. irand() < 0) error stop 19
  if (abs(atan2d(times(1) + 1, times(1) + 1) - 45) > 1e-4 .or. abs(cotand(45.0) - 1) > 1e-6) error stop 20
  if (kind(int8(status)) /= 8 .or. besj0(0.0) /= 1) error stop 21
  spent = 4
  call scale(spent)
  if (spent /= 8) error stop 22
end program

! The intrinsic of this name is a function, so a `call` needs no `external`.
subroutine scale(x)
  x = 2 * x
end subroutine
