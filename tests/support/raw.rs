//! Assembles raw profiles as the runtimes of other releases and machines write them.

/// The flag of IR instrumentation.
pub const IR: u64 = 1 << 56;

/// A function of a raw profile. Its CFG hash is 1.
#[derive(Clone, Debug, Default)]
pub struct RawFunction {
    /// Its PGO name.
    pub name: String,
    /// Its counters.
    pub counters: Vec<u64>,
    /// The values of its one indirect call, if it has one: the index of a function, and a count.
    pub calls: Option<Vec<(u64, u64)>>,
}

/// One raw profile, with a choice of everything that differs between writers.
#[derive(Clone, Debug)]
pub struct Raw {
    /// 4 to 11.
    pub version: u64,
    /// The bits above the version.
    pub flags: u64,
    /// 4 or 8.
    pub pointer_bytes: usize,
    /// The byte order.
    pub big_endian: bool,
    /// Whether relative pointers keep only their low half, as on Win64.
    pub short_pointers: bool,
    /// Whether value data is left out, as in continuous mode.
    pub continuous: bool,
    /// In the order of their records.
    pub functions: Vec<RawFunction>,
}

const COUNTERS_ADDRESS: u64 = 0x1000;
const RECORDS_ADDRESS: u64 = 0x9000;

fn address_of(function: u64) -> u64 {
    0x4000 + 16 * function
}

impl Raw {
    /// An IR profile as clang 22 writes it on x86-64.
    pub fn of(functions: &[(&str, &[u64])]) -> Self {
        let function = |&(name, counters): &(&str, &[u64])| RawFunction {
            name: name.into(),
            counters: counters.into(),
            calls: None,
        };
        let functions = functions.iter().map(function).collect();
        Self {
            version: 10,
            flags: IR,
            pointer_bytes: 8,
            big_endian: false,
            short_pointers: false,
            continuous: false,
            functions,
        }
    }

    /// The file.
    pub fn bytes(&self) -> Vec<u8> {
        let names: Vec<&str> = self.functions.iter().map(|function| &*function.name).collect();
        let names = name_list(names.join("\x01").as_bytes(), 0);
        self.bytes_with_names(&names)
    }

    /// The file, with any bytes for its list of names.
    pub fn bytes_with_names(&self, names: &[u8]) -> Vec<u8> {
        let mut file = Bytes { bytes: Vec::new(), big_endian: self.big_endian };
        self.header(names.len() as u64, &mut file);
        let (start, mut counters_address) = (file.bytes.len(), COUNTERS_ADDRESS);
        for (index, function) in (0..).zip(&self.functions) {
            let place = RECORDS_ADDRESS + (file.bytes.len() - start) as u64;
            self.record(function, index, self.pointer(counters_address, place), &mut file);
            counters_address += 8 * function.counters.len() as u64;
        }
        self.functions
            .iter()
            .flat_map(|function| &function.counters)
            .for_each(|&count| file.number(count, 8));
        file.bytes.extend(names);
        file.align(8);
        for calls in
            self.functions.iter().filter_map(|function| function.calls.as_ref()).filter(|_| !self.continuous)
        {
            [24 + 16 * calls.len() as u64, 1, 0, 1].into_iter().for_each(|field| file.number(field, 4));
            file.number(calls.len() as u64, 1);
            file.align(8);
            calls
                .iter()
                .flat_map(|&(callee, count)| [address_of(callee), count])
                .for_each(|word| file.number(word, 8));
        }
        file.bytes
    }

    fn pointer(&self, address: u64, from: u64) -> u64 {
        let pointer = if self.version >= 8 { address.wrapping_sub(from) } else { address };
        if self.short_pointers { pointer & 0xffff_ffff } else { pointer }
    }

    fn header(&self, name_bytes: u64, file: &mut Bytes) {
        let magic = if self.pointer_bytes == 8 { 0xff6c_7072_6f66_7281 } else { 0xff6c_7072_6f66_5281 };
        let counters = self.functions.iter().map(|function| function.counters.len() as u64).sum();
        let fields: [(bool, &[u64]); 14] = [
            (true, &[magic, self.version | self.flags]),
            (self.version >= 7, &[0]),
            (true, &[self.functions.len() as u64]),
            (self.version >= 5, &[0]),
            (true, &[counters]),
            (self.version >= 5, &[0]),
            (self.version >= 9, &[0, 0]),
            (self.version >= 11, &[0, 0, 0]),
            (true, &[name_bytes, self.pointer(COUNTERS_ADDRESS, RECORDS_ADDRESS)]),
            (self.version >= 9, &[0]),
            (true, &[0]),
            (self.version >= 10, &[0, 0]),
            (true, &[if self.version >= 10 { 2 } else { 1 }]),
            (self.version == 6, &[0]),
        ];
        fields
            .into_iter()
            .filter(|field| field.0)
            .flat_map(|field| field.1)
            .for_each(|&word| file.number(word, 8));
    }

    fn record(&self, function: &RawFunction, index: u64, counter_pointer: u64, file: &mut Bytes) {
        let since = |version| usize::from(self.version >= version);
        file.number(u128::from_le_bytes(md5::compute(&function.name).0) as u64, 8);
        file.number(1, 8);
        file.number(counter_pointer, self.pointer_bytes);
        (0..since(9) + since(11)).for_each(|_| file.number(0, self.pointer_bytes));
        file.number(address_of(index), self.pointer_bytes);
        file.number(0, self.pointer_bytes);
        file.number(function.counters.len() as u64, 4);
        file.number(function.calls.is_some().into(), 2);
        (0..1 + since(10) + since(11)).for_each(|_| file.number(0, 2));
        file.align(4);
        file.number(0, 4 * since(9));
        file.align(8);
    }
}

/// One chunk of a list of names. `plain_length` is what a compressed `payload` expands to, or else 0.
pub fn name_list(payload: &[u8], plain_length: u64) -> Vec<u8> {
    let lengths =
        if plain_length == 0 { [payload.len() as u64, 0] } else { [plain_length, payload.len() as u64] };
    let mut chunk = Vec::new();
    for mut length in lengths {
        while length >= 0x80 {
            chunk.push(length as u8 | 0x80);
            length >>= 7;
        }
        chunk.push(length as u8);
    }
    [&chunk, payload].concat()
}

struct Bytes {
    bytes: Vec<u8>,
    big_endian: bool,
}

impl Bytes {
    fn number(&mut self, number: u64, size: usize) {
        let mut field = number.to_le_bytes()[..size].to_vec();
        if self.big_endian {
            field.reverse();
        }
        self.bytes.extend(field);
    }

    fn align(&mut self, to: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(to), 0);
    }
}
