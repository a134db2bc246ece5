package library;

import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import java.io.IOException;
import java.util.*;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.data.annotation.Id;
import org.springframework.data.domain.*;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.repository.*;
import org.springframework.data.web.*;
import org.springframework.http.*;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.ErrorResponseException;
import org.springframework.web.bind.annotation.*;
import org.springframework.web.multipart.MultipartFile;

/** An application with Spring's usual paging, forms, uploads and errors. It takes `--server.port`. */
@SpringBootApplication
@EnableJdbcRepositories(considerNestedRepositories = true)
@RestController
public class Library {
    public record Book(@Id Long id, int shelf) {}

    public record Filter(int fromShelf) {}

    public record Review(@NotBlank String title, List<String> tags) {}

    public interface Books extends PagingAndSortingRepository<Book, Long> {
        Slice<Book> findByShelfGreaterThanEqual(int shelf, Pageable pageable);
    }

    private final Books books;

    Library(Books books, JdbcTemplate database) {
        this.books = books;
        database.execute("create table book as select x id, mod(x, 2) shelf from system_range(1, 123)");
    }

    @GetMapping("/page")
    Page<Book> page(@ParameterObject Pageable pageable) {
        return books.findAll(pageable);
    }

    @GetMapping("/page-by-object")
    Page<Book> pageByObject(Pageable pageable) {
        return books.findAll(pageable);
    }

    @GetMapping("/model")
    PagedModel<Book> model(@ParameterObject @PageableDefault(size = 7, sort = "id") Pageable pageable) {
        return new PagedModel<>(books.findAll(pageable));
    }

    @GetMapping("/model-by-object")
    PagedModel<Book> modelByObject(Pageable pageable) {
        return new PagedModel<>(books.findAll(pageable));
    }

    @GetMapping("/slice")
    Slice<Book> slice(@ParameterObject Pageable pageable) {
        return books.findByShelfGreaterThanEqual(0, pageable);
    }

    @GetMapping("/slice-by-object")
    Slice<Book> sliceByObject(Pageable pageable) {
        return books.findByShelfGreaterThanEqual(0, pageable);
    }

    @GetMapping("/list")
    List<Book> list(@ParameterObject Pageable pageable) {
        return books.findAll(pageable).getContent();
    }

    @GetMapping("/by-hand")
    Page<Book> byHand(@RequestParam Optional<Integer> page, @RequestParam(defaultValue = "10") int size) {
        return books.findAll(PageRequest.of(page.orElse(0), size));
    }

    @PostMapping("/search")
    Slice<Book> search(@RequestBody Filter filter, @ParameterObject Pageable pageable) {
        return books.findByShelfGreaterThanEqual(filter.fromShelf(), pageable);
    }

    @PostMapping(path = "/reviews", consumes = MediaType.APPLICATION_FORM_URLENCODED_VALUE)
    Review review(@io.swagger.v3.oas.annotations.parameters.RequestBody @Valid @ModelAttribute Review review) {
        return review;
    }

    @PostMapping(path = "/covers", consumes = MediaType.MULTIPART_FORM_DATA_VALUE)
    Map<String, Object> cover(@RequestPart Review review, @RequestPart List<MultipartFile> images) throws IOException {
        var received = new ArrayList<List<String>>();
        for (var image : images) {
            received.add(List.of(image.getOriginalFilename(), image.getContentType(), HexFormat.of().formatHex(image.getBytes())));
        }
        return Map.of("review", review, "images", received);
    }

    @GetMapping("/scan")
    byte[] scan() {
        return HexFormat.of().parseHex("25504446ff00fe80");
    }

    @PostMapping("/loans")
    Book lend(@RequestParam long book) {
        var problem = ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, "Book " + book + " is on loan.");
        problem.setProperty("code", "on_loan");
        throw new ErrorResponseException(HttpStatus.CONFLICT, problem, null);
    }

    public static void main(String[] arguments) {
        var application = new SpringApplication(Library.class);
        application.setDefaultProperties(Map.of("server.address", "127.0.0.1", "spring.mvc.problemdetails.enabled", true));
        application.run(arguments);
    }
}
