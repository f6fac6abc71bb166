C     Hollerith constants, ASSIGN, real loops, BYTE, %VAL, %REF and %LOC.
! flags: -std=legacy
      PROGRAM OLD
      INTEGER WORDS(3), FORM(2), WHERE, LAYOUT
      INTEGER*8 PLACE
      REAL*8 HEAD
      BYTE SMALL(2)
      CHARACTER*12 TEXT
      DATA WORDS /4HIT'S, 2*2H !/, FORM /4H(I3,, 3HA2)/
      DATA SMALL /1HA, 100/
      WRITE (TEXT, '(3A4)') WORDS
      IF (TEXT .NE. 'IT''S !   !') STOP 1
      HEAD = 6Ha,b(c;
      WRITE (TEXT, '(A8)') HEAD
      IF (TEXT .NE. 'a,b(c;') STOP 2
      WRITE (TEXT, FORM) 7, 'OK'
      IF (TEXT .NE. '  7OK') STOP 3
      WORDS(2) = FORM(1)
      WORDS(3) = FORM(2)
      WRITE (TEXT, WORDS(2)) 8, 'GO'
      IF (TEXT .NE. '  8GO') STOP 13
      IF (SMALL(1) .NE. 65 .OR. KIND(SMALL) .NE. 1) STOP 4
      CALL SPELL(8HABCDEFGH, TEXT)
      IF (TEXT .NE. 'EFGH') STOP 5

      N = 0
      ASSIGN 20 TO WHERE
   10 N = N + 1
      GO TO WHERE
   20 ASSIGN 30 TO WHERE
      GO TO 10
   30 ASSIGN 40 TO WHERE
      GO TO WHERE, (20, 40)
      STOP 6
   40 IF (N .NE. 2) STOP 7
      ASSIGN 50 TO LAYOUT
      IF (N .EQ. 2) ASSIGN 60 TO LAYOUT
      WRITE (TEXT, LAYOUT) N
      IF (TEXT .NE. '<2>') STOP 8
   50 FORMAT (I5)
   60 FORMAT (1H<, I1, '>')

      TOTAL = 0
      DO 70 X = 1.0, -0.1, -0.25
        IF (X .EQ. 0.5) CYCLE
        TOTAL = TOTAL + X
   70 CONTINUE
      IF (TOTAL .NE. 2 .OR. X .NE. -0.25) STOP 9

      PLACE = LOC(N)
      CALL BUMP(%VAL(PLACE))
      CALL BUMP(%REF(N))
      IF (N .NE. 4) STOP 10
      CALL SAME(%LOC(N), PLACE)
      END

      SUBROUTINE SPELL(WORDS, TEXT)
      INTEGER WORDS(2)
      CHARACTER*(*) TEXT
      IF (LEN(TEXT) .NE. 12) STOP 11
      WRITE (TEXT, '(A4)') WORDS(2)
      END

      SUBROUTINE BUMP(N)
      N = N + 1
      END

      SUBROUTINE SAME(FIRST, SECOND)
      INTEGER*8 FIRST, SECOND
      IF (FIRST .NE. SECOND) STOP 12
      END
