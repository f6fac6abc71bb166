//! LLVM's Fortran runtime. A `file` and a `line` are the position in the source, for its messages.

/// Begins the names of the functions for input and output.
pub const FORTRAN_IO_PREFIX: &str = "_FortranAio";

functions! {
    FORTRAN:
    // The start and the end of a program.
    fn _FortranAProgramStart(count: i32, arguments: ptr, environment: ptr, defaults: ptr);
    fn _FortranAProgramEndStatement();
    fn _FortranAStopStatement(code: i32, is_error: bool, is_quiet: bool);
    fn _FortranAStopStatementText(text: ptr, bytes: u64, is_error: bool, is_quiet: bool);
    fn _FortranAPauseStatement();
    fn _FortranAPauseStatementInt(code: i32);
    fn _FortranAPauseStatementText(text: ptr, bytes: u64);
    fn _FortranAExit(status: i32);

    // Intrinsic procedures. Most pointers are to descriptors, and null for an absent argument.
    fn _FortranAArgumentCount() -> i32;
    fn _FortranAGetCommand(command: ptr, length: ptr, message: ptr, file: ptr, line: i32) -> i32;
    fn _FortranAGetCommandArgument(
        number: i32, value: ptr, length: ptr, message: ptr, file: ptr, line: i32
    ) -> i32;
    fn _FortranAGetEnvVariable(
        name: ptr, value: ptr, length: ptr, trims: bool, message: ptr, file: ptr, line: i32
    ) -> i32;
    fn _FortranAExecuteCommandLine(
        command: ptr, waits: bool, status: ptr, outcome: ptr, message: ptr, file: ptr, line: i32
    );
    fn _FortranACpuTime() -> f64;
    fn _FortranASystemClockCount(kind: i32) -> i64;
    fn _FortranASystemClockCountRate(kind: i32) -> i64;
    fn _FortranASystemClockCountMax(kind: i32) -> i64;
    fn _FortranADateAndTime(
        date: ptr, date_bytes: u64, time: ptr, time_bytes: u64, zone: ptr, zone_bytes: u64,
        file: ptr, line: i32, values: ptr
    );
    fn _FortranARandomInit(is_repeatable: bool, is_distinct: bool);
    fn _FortranARandomNumber(harvest: ptr, file: ptr, line: i32);
    fn _FortranARandomSeed(size: ptr, put: ptr, get: ptr, file: ptr, line: i32);
    fn _FortranARand(flag: ptr, file: ptr, line: i32) -> f32;
    fn srand_(seed: ptr);
    fn _FortranAIrand(flag: ptr) -> i32;
    fn _FortranAFtell(unit: i32) -> i64;
    fn _FortranAFseek(unit: i32, offset: i64, whence: i32, file: ptr, line: i32) -> i32;
    fn fnum_(unit: ptr) -> i32;

    fn getlog_(name: ptr, bytes: i64);
    fn backtrace_();
    fn _FortranASleep(seconds: i64);
    fn _FortranAFlush(unit: i32);
    fn _FortranAGetUnderflowMode() -> bool;
    fn _FortranASetUnderflowMode(is_gradual: bool);

    // Each of these begins a statement of input or output, and yields its cookie.
    fn _FortranAioBeginUnformattedInput(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginUnformattedOutput(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginExternalListInput(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginExternalListOutput(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginExternalFormattedInput(
        format: ptr, format_bytes: u64, format_array: ptr, unit: i32, file: ptr, line: i32
    ) -> ptr;
    fn _FortranAioBeginExternalFormattedOutput(
        format: ptr, format_bytes: u64, format_array: ptr, unit: i32, file: ptr, line: i32
    ) -> ptr;
    fn _FortranAioBeginInternalListInput(
        text: ptr, bytes: u64, scratch: ptr, scratch_bytes: u64, file: ptr, line: i32
    ) -> ptr;
    fn _FortranAioBeginInternalListOutput(
        text: ptr, bytes: u64, scratch: ptr, scratch_bytes: u64, file: ptr, line: i32
    ) -> ptr;
    fn _FortranAioBeginInternalFormattedInput(
        text: ptr, bytes: u64, format: ptr, format_bytes: u64, format_array: ptr, scratch: ptr,
        scratch_bytes: u64, file: ptr, line: i32
    ) -> ptr;
    fn _FortranAioBeginInternalFormattedOutput(
        text: ptr, bytes: u64, format: ptr, format_bytes: u64, format_array: ptr, scratch: ptr,
        scratch_bytes: u64, file: ptr, line: i32
    ) -> ptr;
    fn _FortranAioBeginInternalArrayListInput(
        array: ptr, scratch: ptr, scratch_bytes: u64, file: ptr, line: i32
    ) -> ptr;
    fn _FortranAioBeginInternalArrayListOutput(
        array: ptr, scratch: ptr, scratch_bytes: u64, file: ptr, line: i32
    ) -> ptr;
    fn _FortranAioBeginInternalArrayFormattedInput(
        array: ptr, format: ptr, format_bytes: u64, format_array: ptr, scratch: ptr,
        scratch_bytes: u64, file: ptr, line: i32
    ) -> ptr;
    fn _FortranAioBeginInternalArrayFormattedOutput(
        array: ptr, format: ptr, format_bytes: u64, format_array: ptr, scratch: ptr,
        scratch_bytes: u64, file: ptr, line: i32
    ) -> ptr;
    fn _FortranAioBeginOpenUnit(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginClose(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginRewind(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginBackspace(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginEndfile(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginFlush(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginWaitAll(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginInquireUnit(unit: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginWait(unit: i32, id: i32, file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginOpenNewUnit(file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginInquireIoLength(file: ptr, line: i32) -> ptr;
    fn _FortranAioBeginInquireFile(name: ptr, bytes: u64, file: ptr, line: i32) -> ptr;

    // Specifiers. A `bool` result says whether all has gone well.
    fn _FortranAioEnableHandlers(
        cookie: ptr, has_iostat: bool, has_err: bool, has_end: bool, has_eor: bool,
        has_iomsg: bool
    );
    fn _FortranAioSetAccess(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetAction(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetAdvance(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetAsynchronous(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetBlank(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetCarriagecontrol(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetConvert(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetDecimal(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetDelim(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetEncoding(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetFile(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetForm(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetPad(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetPosition(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetRound(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetSign(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetStatus(cookie: ptr, text: ptr, bytes: u64) -> bool;
    fn _FortranAioSetPos(cookie: ptr, number: i64) -> bool;
    fn _FortranAioSetRec(cookie: ptr, number: i64) -> bool;
    fn _FortranAioSetRecl(cookie: ptr, bytes: u64) -> bool;

    // Items.
    fn _FortranAioInputDescriptor(cookie: ptr, item: ptr) -> bool;
    fn _FortranAioOutputDescriptor(cookie: ptr, item: ptr) -> bool;
    fn _FortranAioInputNamelist(cookie: ptr, group: ptr) -> bool;
    fn _FortranAioOutputNamelist(cookie: ptr, group: ptr) -> bool;
    fn _FortranAioInputDerivedType(cookie: ptr, item: ptr, procedures: ptr) -> bool;
    fn _FortranAioOutputDerivedType(cookie: ptr, item: ptr, procedures: ptr) -> bool;
    fn _FortranAioOutputInteger32(cookie: ptr, value: i32) -> bool;
    fn _FortranAioOutputInteger64(cookie: ptr, value: i64) -> bool;
    fn _FortranAioOutputReal32(cookie: ptr, value: f32) -> bool;
    fn _FortranAioOutputReal64(cookie: ptr, value: f64) -> bool;
    fn _FortranAioOutputComplex32(cookie: ptr, real: f32, imaginary: f32) -> bool;
    fn _FortranAioOutputComplex64(cookie: ptr, real: f64, imaginary: f64) -> bool;
    fn _FortranAioOutputLogical(cookie: ptr, value: bool) -> bool;
    fn _FortranAioOutputAscii(cookie: ptr, text: ptr, bytes: u64) -> bool;


    // Answers.
    fn _FortranAioInquireCharacter(cookie: ptr, keyword: u64, answer: ptr, bytes: u64) -> bool;
    fn _FortranAioInquireLogical(cookie: ptr, keyword: u64, answer: ptr) -> bool;
    fn _FortranAioInquireInteger64(cookie: ptr, keyword: u64, answer: ptr, kind: i32) -> bool;
    fn _FortranAioGetNewUnit(cookie: ptr, unit: ptr, kind: i32) -> bool;
    fn _FortranAioGetSize(cookie: ptr) -> u64;
    fn _FortranAioGetIoLength(cookie: ptr) -> u64;
    fn _FortranAioGetAsynchronousId(cookie: ptr) -> i32;
    fn _FortranAioGetIoMsg(cookie: ptr, message: ptr, bytes: u64);
    /// Yields the statement's status.
    fn _FortranAioEndIoStatement(cookie: ptr) -> i32;
}
