C     Fixed form, with the habits of FORTRAN 77.
      PROGRAM LEGACY
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      CHARACTER*8 WORD, SHOUT, HUSH
      CHARACTER LINE*20
      INTEGER GRID(2, 3), FLAT(6), TOTAL, PEEK, NEXT
      REAL HALF
      COMMON /STATE/ SCALE, KOUNT(3)
      EQUIVALENCE (GRID(1, 2), FLAT(3))
      EXTERNAL SHOUT, MINUS
      INTRINSIC DSQRT
      DATA (FLAT(I), I = 1, 4) /2*7, 8, 9/, FLAT(5:6) /1, 2/
      CUBE(X) = X**3 * SCALE

      IF (CUBE(2D0) .NE. 4 .OR. KOUNT(3) .NE. 3) STOP 1                 SEQ00010
      TO TAL = 0
      DO 10 J = 1, 3
      DO 10 I = 1, 2
   10 TOTAL = TOTAL +
     &   GRID(I, J)
      IF (TOTAL - 34) 99, 20, 99
   20 GO TO (99, 30) GRID(2, 3)
      STOP 2
   30 CALL CHOOSE(2, *99, *40)
      STOP 3
   40 WORD = SHOUT('hi')
      IF (WORD .NE. 'hi!' .OR. HUSH() .NE. '...') STOP 4
      IF (APPLY(DSQRT, 9D0) .NE. 3) STOP 5
      WRITE (LINE, 50) 12, 1.5
   50 FORMAT (3HN =, I3, 1X, F4.1)
      IF (LINE .NE. 'N = 12  1.5') STOP 6

      CALL START(5, FLAT)
      CALL ADD(3)
      CALL FETCH(I)
      IF (I .NE. 9) STOP 7
      CALL CHANGE(MINUS)
      CALL FETCH(KEPT)
      IF (KEPT .NE. -I) STOP 99
      I = NEXT(1)
      I = NEXT(6)
      IF (PEEK() .NE. 7 .OR. HALF() .NE. 3.5) STOP 8
      STOP
   99 STOP 9
      END

      BLOCK DATA
      DOUBLE PRECISION SCALE
      COMMON /STATE/ SCALE, KOUNT(3)
      DATA SCALE /0.5D0/, KOUNT /1, 2, 3/
      END

      SUBROUTINE CHOOSE(K, *, *)
      RETURN K
      END

      CHARACTER*(*) FUNCTION SHOUT(TEXT)
      CHARACTER*(*) TEXT, HUSH
      SHOUT = TEXT // '!'
      RETURN
      ENTRY HUSH()
      HUSH = '...'
      END

      DOUBLE PRECISION FUNCTION APPLY(F, X)
      DOUBLE PRECISION F, X
      APPLY = F(X)
      END

      SUBROUTINE START(N, LIST)
      INTEGER LIST(N)
      SAVE KEPT
      KEPT = LIST(N) + N
      RETURN
      ENTRY ADD(MORE)
      KEPT = KEPT + MORE
      RETURN
      ENTRY FETCH(MORE)
      MORE = KEPT
      RETURN
      ENTRY CHANGE(IFUNC)
      KEPT = IFUNC(KEPT)
      END

      INTEGER FUNCTION NEXT(ISTEP)
      INTEGER PEEK
      DATA LAST /0/
      LAST = LAST + ISTEP
      ENTRY PEEK()
      NEXT = LAST
      RETURN
      ENTRY HALF()
      HALF = LAST / 2.0
      END

      FUNCTION MINUS(N)
      MINUS = -N
      END
