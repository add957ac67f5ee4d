// Small questions about DWARF's entries.
#pragma once

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <optional>
#include <string>
#include <vector>

namespace rollcall::load {

// These look also in the declaration or the abstract function that an entry points to. 0 or "" if none has the answer.
inline Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &number);
    return number;
}
inline std::string text_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
    return text != nullptr ? text : "";
}
inline std::string linker_name_of(Dwarf_Die& function) {
    const std::string name = text_of(function, DW_AT_linkage_name);
    return name.empty() ? text_of(function, DW_AT_name) : name;
}

struct Unit {
    Dwarf_Die entry;
    Dwarf_Addr bias;
};

// By walking the units: clang writes no table of their addresses.
inline std::optional<Unit> unit_at(Dwfl_Module* module, Dwarf_Addr address) {
    Dwarf_Addr bias = 0;
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
        if (dwarf_haspc(unit, address - bias) > 0) return Unit{*unit, bias};
    }
    return std::nullopt;
}

inline std::vector<Dwarf_Die> children_of(Dwarf_Die& parent) {
    std::vector<Dwarf_Die> children;
    Dwarf_Die child;
    for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
        children.push_back(child);
    return children;
}

// The function, inlined calls and blocks that hold the address, outermost first. Unlike dwarf_getscopes, this finds a
// function that is declared inside another, as a lambda or a Fortran internal procedure is.
inline std::vector<Dwarf_Die> scopes_at(Dwarf_Die& parent, Dwarf_Addr address) {
    std::vector<Dwarf_Die> children = children_of(parent);
    for (Dwarf_Die& child : children) {
        if (dwarf_haspc(&child, address) <= 0) continue;
        std::vector<Dwarf_Die> scopes = scopes_at(child, address);
        scopes.insert(scopes.begin(), child);
        return scopes;
    }
    if (dwarf_tag(&parent) != DW_TAG_compile_unit && dwarf_haspc(&parent, address) > 0) return {};
    for (Dwarf_Die& child : children) {
        if (std::vector<Dwarf_Die> scopes = scopes_at(child, address); !scopes.empty()) return scopes;
    }
    return {};
}

}  // namespace rollcall::load
