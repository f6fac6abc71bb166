! The functions of strings, folded and at run time.
program intrinsic_text
  implicit none
  character(*), parameter :: padded = '  a bc a  ', short = trim(adjustl(padded)) // repeat('xy', 2)
  integer, parameter :: found(4) = [index(padded, 'a', back=.true.), scan(padded, 'cb'), verify(padded, ' a'), len_trim(padded)]
  character(10) :: text = padded
  character(3) :: words(2) = ['ab ', ' c ']

  if (short /= 'a bc axyxy' .or. len(short) /= 10 .or. any(found /= [8, 5, 5, 8])) error stop 1
  if (any(found /= [index(text, 'a', back=.true.), scan(text, 'cb'), verify(text, ' a'), len_trim(text)])) error stop 2
  if (trim(adjustl(text)) // repeat('xy', len(words) - 1) /= short .or. adjustr(text) /= '    a bc a') error stop 3
  if (index(text, '') /= 1 .or. index(text, '', .true.) /= 11 .or. index(text(:1), 'long') /= 0) error stop 4
  if (any(len_trim(words) /= 2) .or. any(adjustl(words) /= ['ab', 'c ']) .or. maxval(words) /= 'ab') error stop 5
  if (achar(iachar(text(3:3)) + 1) /= 'b' .or. ichar(char(200)) /= 200 .or. .not. llt(text, 'a')) error stop 6
end program
