// Opens a file only when an address in it is asked about.
#include "watch/address_space.h"

#include <elfutils/libdwelf.h>
#include <spdlog/fmt/fmt.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "common/small_file.h"
#include "format/path.h"

namespace rollcall::watch {
namespace {

constexpr std::string_view kernel_code = "[vdso]";

void add_symbols(Elf* elf, Elf_Scn* section, std::vector<ElfFile::Symbol>& symbols) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) return;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) return;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int at = 0; gelf_getsym(data, at, &symbol) != nullptr; ++at) {
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0 || GELF_ST_TYPE(symbol.st_info) == STT_TLS) continue;
        if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name))
            symbols.push_back({symbol.st_value, symbol.st_size, name});
    }
}

}  // namespace

ElfFile::ElfFile(Elf* elf, std::uint32_t stamp)
    : elf_(elf, elf_end), unwind_table_(dwarf_getcfi_elf(elf), dwarf_cfi_end), stamp_(stamp) {}

std::uint64_t ElfFile::bias(std::uint64_t mapped_at, std::uint64_t file_offset) const {
    GElf_Phdr segment;
    for (int at = 0; gelf_getphdr(elf_.get(), at, &segment) != nullptr; ++at) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
            file_offset < segment.p_offset + segment.p_filesz)
            return mapped_at - file_offset - (segment.p_vaddr - segment.p_offset);
    }
    return mapped_at - file_offset;
}

const std::vector<ElfFile::Symbol>& ElfFile::symbols() {
    if (symbols_) return *symbols_;
    symbols_.emplace();
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;)
        add_symbols(elf_.get(), section, *symbols_);
    std::sort(symbols_->data(), symbols_->data() + symbols_->size(),
              [](const Symbol& a, const Symbol& b) { return a.start < b.start; });
    return *symbols_;
}

std::span<const ElfFile::Symbol> ElfFile::function_at(std::uint64_t address) {
    const auto after = std::ranges::upper_bound(symbols(), address, {}, &Symbol::start);
    if (after == symbols().begin() || address - (after - 1)->start >= (after - 1)->size) return {};
    return {std::ranges::lower_bound(symbols(), (after - 1)->start, {}, &Symbol::start), after};
}

std::optional<std::uint64_t> ElfFile::address_of(const std::string& name) {
    const auto [known, added] = addresses_.try_emplace(name);
    if (added) {
        const auto found = std::ranges::find(symbols(), std::string_view(name), &Symbol::name);
        if (found != symbols().end()) known->second = found->start;
    }
    return known->second;
}

std::string_view ElfFile::import_called_before(std::uint64_t return_address) {
    if (!code_) code_.emplace(elf_.get());
    return code_->callee_before(return_address);
}

Dwarf_Frame* ElfFile::rule_at(std::uint64_t address) {
    const auto [known, added] = rules_.try_emplace(address, nullptr, std::free);
    Dwarf_Frame* rule = nullptr;
    if (added && dwarf_cfi_addrframe(unwind_table_.get(), address, &rule) == 0) known->second.reset(rule);
    return known->second.get();
}

std::string ElfFile::build_id() const {
    const void* id = nullptr;
    const ssize_t size = elf_ ? dwelf_elf_gnu_build_id(elf_.get(), &id) : 0;
    return size > 0 ? std::string(static_cast<const char*>(id), size) : "";
}

AddressSpace::AddressSpace(pid_t pid, ElfFiles& files) : pid_(pid), files_(&files) {
    constexpr std::string_view deleted = " (deleted)";
    std::error_code ignored;
    const std::string program = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), ignored);
    std::ifstream maps(fmt::format("/proc/{}/maps", pid));
    for (std::string line; std::getline(maps, line);) {
        if (line.compare(line.find(' ') + 1, 3, "r-x") != 0) continue;
        std::istringstream fields(line);
        MappedCode code;
        char dash = 0;
        std::string modes, device, inode;
        fields >> std::hex >> code.start >> dash >> code.end >> modes >> code.file_offset >> device >> inode >> std::ws;
        if (!std::getline(fields, code.path) || !(code.path.starts_with('/') || code.path == kernel_code)) continue;
        code.identity = fmt::format("{} {} {}", device, inode, code.path);
        code.is_program = code.path == program;
        code.replaced = code.path.ends_with(deleted);
        if (code.replaced) code.path.resize(code.path.size() - deleted.size());
        code_.push_back(std::move(code));
    }
}

ElfFile& AddressSpace::open_file(const MappedCode& code) const {
    if (const auto known = files_->find(code.identity); known != files_->end()) return known->second;
    elf_version(EV_CURRENT);
    Elf* elf = nullptr;
    struct stat status{};
    // A program that was rebuilt while it ran can still be read through /proc. Only root can do so for a library.
    const std::string path = code.is_program ? fmt::format("/proc/{}/exe", pid_)
                             : code.replaced ? fmt::format("/proc/{}/map_files/{:x}-{:x}", pid_, code.start, code.end)
                                             : path_from_here(code);
    if (code.path == kernel_code) {
        // It is the same in every process, and so in this one.
        if (char* own = reinterpret_cast<char*>(getauxval(AT_SYSINFO_EHDR)))
            elf = elf_memory(own, code.end - code.start);
    } else if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
        const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
        elf = elf_begin(file.get(), ELF_C_READ_MMAP, nullptr);
        elf_cntl(elf, ELF_C_FDREAD);
    }
    return files_->try_emplace(code.identity, elf, format::module_stamp(status.st_size, status.st_mtime)).first->second;
}

const MappedCode* AddressSpace::code_at(std::uint64_t address) {
    const auto code = std::ranges::upper_bound(code_, address, {}, &MappedCode::end);
    if (code == code_.end() || address < code->start) return nullptr;
    if (code->file == nullptr) {
        code->file = &open_file(*code);
        code->bias = code->file->bias(code->start, code->file_offset);
    }
    return &*code;
}

std::string AddressSpace::path_from_here(const MappedCode& code) const {
    const std::string through_its_root = fmt::format("/proc/{}/root{}", pid_, code.path);
    std::error_code ignored;
    const bool differs = std::filesystem::exists(through_its_root, ignored) &&
                         !std::filesystem::equivalent(through_its_root, code.path, ignored);
    return differs ? through_its_root : code.path;
}

}  // namespace rollcall::watch
