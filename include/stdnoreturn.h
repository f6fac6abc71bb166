/* <stdnoreturn.h>. */

#ifndef __FERRY_STDNORETURN_H
#define __FERRY_STDNORETURN_H

#define noreturn _Noreturn

#endif
