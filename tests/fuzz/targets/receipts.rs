#![no_main]

profport_fuzz::target!(receipts);
