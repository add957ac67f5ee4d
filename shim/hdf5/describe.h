// Puts an operation's arguments into words. Equal arguments give equal words on every rank.
#pragma once

#include <string>
#include <vector>

#include "format/record.h"
#include "hdf5/library.h"

namespace rollcall::hdf5 {

// The object that an operation is about.
struct Target {
    explicit Target(const Operation& operation);

    // "/group/dataset", or "/group@attribute".
    [[nodiscard]] std::string subject() const;

    std::string path;
    std::string attribute;
    bool direct = false;  // it is the location itself, or directly in it
};

// Fills in what must agree, and returns the record's text.
//
// One object can have several paths. So the path's last part and the arguments go into the tag, which must be
// equal, and the rest of the path into the signature, which may differ if the addresses in `extra` are equal.
std::string describe(const Library& library, const Operation& operation, const Target& target, format::Record& record);

// The first few values and a hash of all. Padding and pointers are never looked at.
struct Values {
    std::string shown;
    std::uint64_t hash = 0;
};
Values describe_values(const Library& library, Id type, const void* values, std::uint64_t count,
                       const MemberNames& stored = {});

std::vector<std::uint64_t> hash_each_value(const Library& library, Id type, const char* values, std::size_t count);

std::string member_name(const Library& library, Id type, int member);
// Those of every compound inside the type.
void add_member_names(const Library& library, Id type, MemberNames& names);

// H5T_class_t
enum class TypeClass : int {
    integer,
    real,
    time,
    string,
    bitfield,
    opaque,
    compound,
    reference,
    enumeration,
    sequence,
    array
};

}  // namespace rollcall::hdf5
